#include "inspect/layers/plain_text.h"

#include <doctest/doctest.h>

#include <random>

#include "base/encoding.h"
#include "inspect/layers/stack.h"
#include "tests/inspect/harness.h"

namespace exeat::inspect::test {
namespace {

std::string listed(const Sightings& sightings) {
  std::string list;
  for (const Sighting& each : sightings) {
    list += fmt::format("{} {}-{} {}; ", each.detector->name, each.span.begin, each.span.end,
                        each.can_mask);
  }
  return list;
}

TEST_CASE("the short cut for plain text finds just what the layers find") {
  const std::string dotted = "ab12.cd34.ef56";
  const std::string brief = "Zq8Lm2Xv7Rt4";
  const std::vector<std::string> pieces{dotted,
                                        brief,
                                        to_base64(brief),
                                        "%61b12.cd34.ef56",
                                        "\\x61b12.cd34.ef56",
                                        "id-42",
                                        "id+42",
                                        aws_key(),
                                        "BZh91AY&SY",
                                        "ustar ",
                                        "PK\3\4",
                                        "/v1",
                                        "a",
                                        ".",
                                        ".",
                                        ":",
                                        "=",
                                        "~",
                                        "H4sI"};
  const Rules rules{.secrets = {dotted, brief},
                    .patterns = {{.name = "p", .expression = "id[- ][0-9]+"}}};
  std::mt19937 random(doctest::getContextOptions()->rand_seed);
  Scanning scanning(rules);
  size_t plain_with_matches = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (size_t count = random() % 5; count > 0; --count) text += pieces[random() % pieces.size()];
    const SearchTerms terms{.inspector = scanning.inspector(),
                            .direction = round % 2 == 0 ? kOut : kIn,
                            .part = Part::kTarget,
                            .opens_archives = true,
                            .may_be_form = text.find('+') != std::string::npos,
                            .is_ending = true};
    Sightings quick;
    if (!scan_if_plain(terms, text, quick)) continue;
    Sightings full;
    Stack(terms, {}).feed(text, Ending::kFinal, full);
    CAPTURE(text);
    REQUIRE(listed(quick) == listed(full));
    REQUIRE(scanning.findings.empty());
    plain_with_matches += quick.empty() ? 0 : 1;
  }
  CHECK(plain_with_matches > 200);
}

}  // namespace
}  // namespace exeat::inspect::test
