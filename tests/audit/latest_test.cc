#include "audit/find/latest.h"

#include <doctest/doctest.h>

#include "tests/audit/fixture.h"

namespace exeat::audit {
namespace {

std::vector<uint64_t> seqs_of(const Page& page) {
  std::vector<uint64_t> seqs;
  seqs.reserve(page.lines.size());
  for (const std::string& line : page.lines) {
    seqs.push_back(read_envelope(line).value_or(Envelope()).seq);
  }
  return seqs;
}

TEST_CASE("the newest records are found across segments, long lines and an unfinished one") {
  const LogFolder log;
  log.write(notes(3), 1);
  Batch batch;
  for (const size_t size : std::initializer_list<size_t>{10, 200'000, 65'000, 10}) {
    batch.add("note").text("word", std::string(size, 'x'));
  }
  log.write(batch);
  testing::overwrite(log.segment(4), testing::contents(log.segment(4)) + R"({"v":1,"gateway")");

  using Seqs = std::vector<uint64_t>;
  const auto page = [&](const Window& window, const Query& query = {}) {
    return testing::must(latest(log.folder, query, window));
  };
  CHECK(seqs_of(page({.limit = 100})) == Seqs{1, 2, 3, 4, 5, 6, 7});
  CHECK(seqs_of(page({.limit = 2})) == Seqs{6, 7});
  CHECK(seqs_of(page({.before = 6, .limit = 3})) == Seqs{3, 4, 5});
  CHECK(seqs_of(page({.after = 5, .limit = 100})) == Seqs{6, 7});
  CHECK(seqs_of(page({.limit = 2}, {.text = "plain"})) == Seqs{2, 3});
  CHECK(page({.limit = 2}).has_more);
  CHECK(page({.limit = 2}, {.text = "absent"}).last_seq == 7);
}

}  // namespace
}  // namespace exeat::audit
