#include "policy/rule_index.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>

#include "policy/path_readings.h"
#include "policy/path_tree.h"
#include "tests/policy/naive_rules.h"

namespace exeat::policy {
namespace {

std::string random_path(std::mt19937& random, std::span<const std::string_view> segments) {
  std::string path;
  for (size_t depth = random() % 4; depth < 4; ++depth) {
    path += fmt::format("/{}", segments[random() % segments.size()]);
  }
  return path;
}

TEST_CASE("the index leaves out no rule that matches any reading of a path") {
  constexpr auto kOfRules = std::to_array<std::string_view>(
      {"a", "A", "b", "ab", "a*", "*", "**", "a%2fb", "", "a;b", "%61"});
  constexpr auto kOfRequests =
      std::to_array<std::string_view>({"a", "A", "b", "ab", "a%2fb", "", "..", "a;b", "%61"});
  std::mt19937 random(doctest::getContextOptions()->rand_seed);
  std::vector<Pattern> patterns;
  RuleIndex index;
  while (patterns.size() < 400) {
    patterns.push_back(Pattern::parse("a.test" + random_path(random, kOfRules)).take());
    index.add(patterns.back(), patterns.size() - 1);
  }
  size_t matched = 0;
  size_t visited = 0;
  size_t tried = 0;
  for (int i = 0; i < 300; ++i) {
    const Readings readings = readings_of(random_path(random, kOfRequests));
    const std::string as_sent = normal_form(readings.paths.front());
    for (const std::string& reading : readings.paths) {
      const std::string path = normal_form(reading);
      std::vector<bool> is_near(patterns.size());
      index.at(patterns.front().site.host.base(), path,
               [&](size_t position) { is_near[position] = true; });
      visited += std::ranges::count(is_near, true);
      for (size_t at = 0; at < patterns.size(); ++at, ++tried) {
        if (!patterns[at].path.matches({path, as_sent}) &&
            !patterns[at].path.matches_widely({path, as_sent})) {
          continue;
        }
        ++matched;
        REQUIRE_MESSAGE(is_near[at], path);
      }
    }
  }
  CHECK(matched > 1000);
  CHECK(visited < tried * 3 / 4);
}

TEST_CASE("a set of rules decides as trying each of them would") {
  constexpr auto kSites = std::to_array<std::string_view>(
      {"a.test", "x.a.test", "y.x.a.test", "b.test", "a.test:8443", "192.0.2.1", "*.a.test",
       "*.x.a.test", "*", "http://a.test", "GET a.test", "PUT,POST *.a.test"});
  constexpr size_t kSitesOfRequests = 6;
  constexpr auto kSegments =
      std::to_array<std::string_view>({"a", "A", "b", "ab", "a*", "*", "**"});
  std::mt19937 random(doctest::getContextOptions()->rand_seed);
  std::map<Decision::Outcome, int> outcomes;
  for (int round = 0; round < 60; ++round) {
    std::vector<Rule> listed(1 + (random() % 200));
    for (Rule& rule : listed) {
      const Effect effect = random() % 4 > 0 ? Effect::kAllow : static_cast<Effect>(random() % 3);
      const std::string_view site = kSites.at(random() % kSites.size());
      rule = Rule::parse(effect, fmt::format("{}{}", site, random_path(random, kSegments))).take();
    }
    const RuleSet rules(std::move(listed));
    for (int i = 0; i < 100; ++i) {
      const Authority authority =
          Authority::parse(kSites.at(random() % kSitesOfRequests), 443).value();
      const RequestHead head{.method = random() % 2 == 0 ? "GET" : "PUT",
                             .target = random_path(random, std::span(kSegments).first(4))};
      const Request request{Scheme::kHttps, authority, head};
      const Decision decision = rules.decide(request);
      ++outcomes[decision.outcome];
      REQUIRE_MESSAGE((decision == decide_naively(rules.rules(), request)), head.target);
    }
  }
  CHECK(outcomes.size() == 4);
  for (const auto& counted : outcomes) CHECK(counted.second > 50);
}

std::vector<std::string> summed_up(const std::vector<std::string>& paths, size_t most = 8) {
  PathTree tree;
  for (const std::string& path : paths) tree.add(path);
  return tree.patterns(most);
}

TEST_CASE("paths are summed up no more widely than it takes") {
  using Paths = std::vector<std::string>;
  CHECK(summed_up({"/v1/a", "/v1/b/", "/v1/a", "/"}) == Paths{"/", "/v1/a", "/v1/b/"});
  CHECK(summed_up({"/issues/17/comments", "/c/0123456789abcdef0123"}) ==
        Paths{"/c/*", "/issues/*/comments"});
  CHECK(summed_up({"/key/ghp_********/x"}) == Paths{"/key/*/x"});
  CHECK(summed_up({"/a/b/c", "/a/b/d", "/a/e", "/f"}, 2) == Paths{"/a/**", "/f"});
  CHECK(summed_up({"/pkg/@scope%2fname/1", "/form;a=1"}) ==
        Paths{"/form;a=1", "/pkg/@scope%2fname/1"});
  Paths scoped;
  for (int i = 0; i < 9; ++i) scoped.push_back(fmt::format("/pkg/@scope%2f{}", i));
  CHECK(summed_up(scoped) == Paths{"/pkg/**"});
  CHECK(summed_up({"/{a}"}) == Paths{"/%7Ba%7D"});
}

TEST_CASE("the patterns cover every path, however many there are") {
  std::mt19937 random(doctest::getContextOptions()->rand_seed);
  std::vector<std::string> paths(3000);
  for (std::string& path : paths) {
    for (size_t depth = random() % 14; depth < 14; ++depth) {
      path += fmt::format("/n{}", random() % (depth < 6 ? 3 : 12));
    }
  }
  const std::vector<std::string> patterns = summed_up(paths);
  REQUIRE(patterns.size() <= 8);
  for (const std::string& path : paths) {
    REQUIRE(std::ranges::any_of(patterns, [&](const std::string& text) {
      return PathPattern::parse(text)->matches({path, path});
    }));
  }
}

}  // namespace
}  // namespace exeat::policy
