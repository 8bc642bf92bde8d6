#include <doctest/doctest.h>

#include <set>

#include "config/presets.h"
#include "tests/config/fixtures.h"

namespace exeat::config {
namespace {

using policy::Mark;
using policy::Marks;

constexpr Marks kPrivate(Mark::kPrivate);
constexpr Marks kUntrusted(Mark::kUntrusted);
constexpr Marks kBoth = kPrivate | kUntrusted;

// All on line 1.
std::string with_marked_rules(std::string_view rules) {
  return fmt::format("profiles: {{default: {{rules: [{}]}}}}", rules);
}

struct MarkedRules : Folder {
  Profile profile_of(std::string_view rules) const {
    return *accepted(with_marked_rules(rules))->profile("default").take();
  }
};

TEST_CASE_FIXTURE(MarkedRules, "marks are read as people write them") {
  for (const std::string_view marks :
       {"[private, untrusted]", "'Untrusted, PRIVATE'", "private untrusted"}) {
    const Profile profile = profile_of(fmt::format("{{allow: a.test, marks: {}}}", marks));
    CHECK(decide(profile, "GET", "a.test").marks == kBoth);
    CHECK(profile.trifecta == policy::Trifecta::kDeny);
  }
  CHECK(accepted("profiles: {a: {trifecta: off}}")->profile("a").take()->trifecta ==
        policy::Trifecta::kOff);
  refused("profiles: {a: {trifecta: false}}", 1, "deny, ask, off");
  refused(with_marked_rules("{allow: a.test, marks: [privat]}"), 1, "'privat' is not a mark");
  refused(with_marked_rules("{deny: a.test, marks: [private]}"), 1, "only an allow takes 'marks'");
  refused(with_marked_rules("{allow: a.test, safe_outlet: maybe}"), 1, "true or false");
}

TEST_CASE_FIXTURE(MarkedRules, "marks add up, and no spelling of a path sheds one") {
  const Profile profile = profile_of(
      "{allow: a.test}, {allow: 'a.test/acme/**', marks: private},"
      "{allow: 'GET a.test/*/issues', marks: untrusted}, {allow: 'a.test:444', marks: untrusted}");
  CHECK(decide(profile, "GET", "a.test", "/other/code").marks.empty());
  CHECK(decide(profile, "GET", "a.test", "/other/issues").marks == kUntrusted);
  CHECK(decide(profile, "POST", "a.test", "/acme/issues").marks == kPrivate);
  CHECK(decide(profile, "POST", "a.test", "/acme/issues?$httpMethod=GET").marks == kBoth);
  for (const std::string path : {"/acme/issues", "/ACME/Issues/", "/x/../acme/issues",
                                 "/acme%2fissues", "//acme/issues", "/%61cme/issues;x"}) {
    INFO(path);
    CHECK(decide(profile, "GET", "a.test", path).marks == kBoth);
  }
}

TEST_CASE_FIXTURE(MarkedRules, "a tunnel takes the marks of every rule for its host and port") {
  const Profile profile = profile_of(
      "{allow: 'tcp://a.test:443', private_addresses: true},"
      "{allow: 'tcp://a.test:443', marks: private}, {allow: GET a.test/x, marks: untrusted},"
      "{allow: 'tcp://a.test:22'}");
  const Host host = Host::parse("a.test").value();
  CHECK(profile.rules.decide_tunnel(Scheme::kTcp, {host, 443}).marks == kBoth);
  CHECK(profile.rules.decide_tunnel(Scheme::kTcp, {host, 22}).marks.empty());
}

TEST_CASE_FIXTURE(MarkedRules, "safe_outlet is an option, which an earlier rule can hide") {
  refused(with_marked_rules("{allow: a.test}, {allow: a.test/x, safe_outlet: true}"), 1, "hides");
  const Profile profile = profile_of("{allow: 'a.test/in/**', safe_outlet: true}, {allow: a.test}");
  CHECK(decide(profile, "GET", "a.test", "/in/x").allowed_by->safe_outlet);
  CHECK_FALSE(decide(profile, "GET", "a.test", "/out").allowed_by->safe_outlet);
  CHECK(decide(profile, "GET", "a.test", "/in/../out").outcome ==
        policy::Decision::Outcome::kAmbiguousPath);
}

TEST_CASE("presets give no marks, and are safe outlets only where nobody listens") {
  const std::set<std::string> safe_presets{"anthropic", "apt", "crates", "gemini",
                                           "maven",     "npm", "openai", "pypi"};
  const std::span<const Preset> presets = all_presets().take();
  for (const Preset& preset : presets) {
    for (const Preset::Grant& grant : preset.grants) {
      const bool is_unchecked = grant.why.find("WebSocket") != std::string::npos;
      for (const policy::Rule& rule : grant.rules) {
        INFO(rule.text);
        const bool is_upload = !preset.needs_key && rule.text.find("POST") != std::string::npos;
        CHECK(rule.marks.empty());
        CHECK(rule.safe_outlet ==
              (safe_presets.contains(preset.name) && !is_upload && !is_unchecked));
      }
    }
  }
}

}  // namespace
}  // namespace exeat::config
