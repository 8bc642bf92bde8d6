#include "policy/decision.h"

#include <doctest/doctest.h>

#include <array>

#include "base/ascii.h"
#include "policy/path_readings.h"
#include "policy/upgrade.h"

namespace exeat::policy {
namespace {

using Lines = std::initializer_list<std::string_view>;

// "allow GET a.test/x", with " +private", " +key" or " +pinned" for options.
Rule rule_of(std::string_view line) {
  const std::string_view word = take_until(line, ' ');
  Effect effect = word == "allow" ? Effect::kAllow : Effect::kDeny;
  if (word == "ask") effect = Effect::kAsk;
  Rule rule = Rule::parse(effect, take_until(line, '+')).take();
  rule.private_addresses = line == "private";
  if (line == "pinned") rule.intercept = false;
  if (line == "key") rule.credential = std::make_shared<Credential>();
  return rule;
}

RuleSet rules_of(Lines lines) {
  std::vector<Rule> rules;
  for (const std::string_view line : lines) rules.push_back(rule_of(line));
  return RuleSet(std::move(rules));
}

// `request` is "METHOD [scheme://]host[:port][target]".
Decision decide(const RuleSet& rules, std::string_view request,
                const std::vector<Field>& fields = {}) {
  RequestHead head;
  head.method = take_until(request, ' ');
  const Site site = Site::take(request).take();
  head.target = request.empty() ? "/" : request;
  for (const Field& field : fields) head.fields.add(field.name, field.value);
  const Authority authority{site.host.base(), site.port_or_default()};
  return rules.decide({site.scheme_or_default(), authority, head});
}

std::string outcome(const RuleSet& rules, std::string_view request,
                    const std::vector<Field>& fields = {}) {
  constexpr std::array kNames{"allow", "no_rule", "deny", "ask", "ambiguous"};
  return kNames.at(static_cast<size_t>(decide(rules, request, fields).outcome));
}

void expect(const RuleSet& rules, const std::string& wanted, Lines requests) {
  for (const std::string_view request : requests) {
    INFO(std::string(request.substr(0, 100)));
    CHECK(outcome(rules, request) == wanted);
  }
}

std::string repeated_up_to(std::string_view piece, size_t bytes) {
  std::string text;
  while (text.size() < bytes) text += piece;
  return text;
}

TEST_CASE("without a rule nothing leaves") {
  expect(RuleSet(), "no_rule", {"GET a.test", "GET a.test/../x"});
  CHECK(decide(RuleSet(), "GET a.test").rule == nullptr);
}

TEST_CASE("an allow opens one scheme and one port") {
  const RuleSet rules = rules_of({"allow a.test", "allow http://b.test", "allow c.test:8443"});
  expect(rules, "allow",
         {"GET a.test", "PUT A.TEST.:443/x", "GET http://b.test", "GET c.test:8443"});
  expect(rules, "no_rule",
         {"GET a.test:8443", "GET http://a.test", "GET http://a.test:443", "GET b.test",
          "GET b.test:80", "GET c.test", "GET tcp://a.test:443"});
}

TEST_CASE("a wildcard matches the names below it and nothing else") {
  const RuleSet rules = rules_of({"allow *.a.test"});
  expect(rules, "allow", {"GET x.a.test", "GET y.x.a.test"});
  expect(rules, "no_rule", {"GET a.test", "GET xa.test", "GET a.test.b.test", "GET x.a.test.b"});
}

TEST_CASE("a bare star matches any name and no address") {
  const RuleSet rules = rules_of({"allow *", "allow [2001:DB8:0::1]"});
  expect(rules, "allow", {"GET a.test", "GET localhost", "GET [2001:db8::1]"});
  expect(rules, "no_rule", {"GET 192.0.2.1", "GET [2001:db8::2]", "GET a.test:444"});
}

TEST_CASE("an allow matches its methods exactly") {
  const RuleSet rules = rules_of({"allow get, Head a.test"});
  expect(rules, "allow", {"GET a.test", "HEAD a.test"});
  expect(rules, "no_rule", {"POST a.test", "get a.test", "GETS a.test"});
}

TEST_CASE("a star stays inside one segment") {
  const RuleSet rules = rules_of({"allow a.test/r/*/x", "allow a.test/f/a*b*.json"});
  expect(rules, "allow",
         {"GET a.test/r/1/x", "GET a.test/f/ab.json", "GET a.test/f/a1b2b.json", "GET a.test/r/*/x",
          "GET a.test/r/**/x"});
  expect(rules, "no_rule",
         {"GET a.test/r/1/2/x", "GET a.test/r/x", "GET a.test/r/1/x/", "GET a.test/R/1/x",
          "GET a.test/f/a.json", "GET a.test/f/a/b.json"});
}

TEST_CASE("two stars match zero or more segments") {
  const RuleSet rules = rules_of({"allow a.test/r/**", "allow b.test/**/m/n/**/z"});
  expect(rules, "allow",
         {"GET a.test/r", "GET a.test/r/", "GET a.test/r/1/2", "GET b.test/m/n/z",
          "GET b.test/m/m/n/z/q/z"});
  expect(rules, "no_rule",
         {"GET a.test/rx", "GET a.test/", "GET b.test/m/x/n/z", "GET b.test/m/n"});
}

TEST_CASE("the query is not matched") {
  const RuleSet rules = rules_of({"allow a.test/x", "deny a.test/y"});
  expect(rules, "allow", {"GET a.test/x?/../y", "GET a.test/x?"});
  expect(rules, "deny", {"GET a.test/y?x"});
}

TEST_CASE("escapes of ordinary characters change nothing") {
  const RuleSet rules =
      rules_of({"allow a.test/@s/caf\u00E9.json", "allow a.test/%2a", "deny a.test/no"});
  expect(rules, "allow", {"GET a.test/%40%73/caf%C3%a9%2Ejson", "GET a.test/*"});
  expect(rules, "no_rule", {"GET a.test/x"});
  expect(rules, "deny", {"GET a.test/%6Eo"});
}

TEST_CASE("deny beats ask beats allow, whatever the order") {
  for (const RuleSet& rules : {rules_of({"allow a.test", "ask a.test/q/**", "deny a.test/q/d"}),
                               rules_of({"deny a.test/q/d", "ask a.test/q/**", "allow a.test"})}) {
    expect(rules, "allow", {"GET a.test/x"});
    expect(rules, "ask", {"GET a.test/q/x"});
    expect(rules, "deny", {"GET a.test/q/d"});
    CHECK(decide(rules, "GET a.test/q/x").rule->text == "a.test/q/**");
    CHECK(decide(rules, "GET a.test/q/x").allowed_by->text == "a.test");
  }
}

TEST_CASE("ask holds only what an allow covers") {
  expect(rules_of({"ask a.test", "allow GET a.test"}), "no_rule", {"POST a.test"});
}

TEST_CASE("the first allow supplies the options, however its host is written") {
  const RuleSet wide_first = rules_of({"allow *.test", "allow *.a.test", "allow x.a.test"});
  CHECK(decide(wide_first, "GET x.a.test").rule->text == "*.test");
  const RuleSet narrow_first = rules_of({"allow x.a.test", "allow *"});
  CHECK(decide(narrow_first, "GET x.a.test").rule->text == "x.a.test");
}

TEST_CASE("deny matches every scheme and port unless one is written") {
  const RuleSet rules = rules_of({"deny a.test", "deny http://b.test", "deny c.test:81"});
  expect(rules, "deny",
         {"GET a.test:9", "GET http://a.test", "GET http://b.test:9", "GET c.test:81",
          "GET http://c.test:81"});
  expect(rules, "no_rule", {"GET b.test", "GET c.test"});
}

TEST_CASE("deny and ask ignore letter case and a trailing slash") {
  const RuleSet rules = rules_of({"allow a.test", "deny DELETE a.test/Keys", "ask a.test/q/"});
  expect(rules, "deny", {"DELETE a.test/keys", "delete a.test/KEYS/", "DELETE a.test/%4beys"});
  expect(rules, "ask", {"GET a.test/q", "GET a.test/Q/"});
  expect(rules, "allow", {"GET a.test/keys", "DELETE a.test/keys/1", "DELETE a.test/"});
}

TEST_CASE("a proxy that decodes the path first opens nothing") {
  const RuleSet rules = rules_of({"allow a.test/pub/**", "deny a.test/pub/keys"});
  for (const std::string_view path :
       {"%%32%65%%32%65/admin", "%%36%62eys", "keys%3Fx", "keys%23x"}) {
    CHECK(outcome(rules, fmt::format("GET a.test/pub/{}", path)) != "allow");
  }
  expect(rules, "allow", {"GET a.test/pub/why%3F", "GET a.test/pub/100%"});
}

TEST_CASE("rules see the method in an override header") {
  const RuleSet rules = rules_of({"allow POST,PUT a.test", "deny DELETE a.test"});
  for (const std::string_view name :
       {"X-HTTP-Method-Override", "x-http-method", "X_Method_Override"}) {
    CHECK(outcome(rules, "POST a.test", {{name, "delete"}}) == "deny");
    CHECK(outcome(rules, "POST a.test", {{name, "PUT"}, {name, "GET, DELETE"}}) == "deny");
    CHECK(outcome(rules, "POST a.test", {{name, "PUT"}}) == "allow");
    CHECK(outcome(rules, "POST a.test", {{name, "PATCH"}}) == "no_rule");
    CHECK(outcome(rules, "GET a.test", {{name, "POST"}}) == "no_rule");
  }
}

TEST_CASE("rules see the method that a query asks Google's APIs for") {
  const RuleSet rules = rules_of({"allow POST,PUT a.test", "deny DELETE a.test"});
  expect(rules, "deny",
         {"POST a.test/?$httpMethod=delete", "POST a.test/?a=b&%24httpmethod=%44ELETE",
          "POST a.test/?$httpMethod=PUT;$httpMethod=DELETE"});
  expect(rules, "no_rule", {"POST a.test/?$httpMethod=PATCH", "GET a.test/?$httpMethod=POST"});
  expect(rules, "allow", {"POST a.test/?$httpMethod=PUT", "POST a.test/?q=$httpMethod=DELETE"});
}

TEST_CASE("a host with a deny on a method or path is never tunnelled") {
  const RuleSet rules = rules_of({"allow tcp://*.test:443", "deny DELETE a.test/x"});
  expect(rules, "deny", {"- tcp://a.test:443"});
  expect(rules, "allow", {"- tcp://b.test:443"});
}

TEST_CASE("a path that could climb out of an allow is ambiguous") {
  expect(rules_of({"allow a.test/pub/**"}), "ambiguous",
         {"GET a.test/pub/../x", "GET a.test/pub/%2e%2E/x", "GET a.test/pub/.%2e/x",
          "GET a.test/pub/..%2fx", "GET a.test/pub/..;/x", "GET a.test/pub/..%3b/x",
          "GET a.test/pub/..\\x", "GET a.test/pub/..%5Cx", "GET a.test/pub//../x",
          "GET a.test/pub/%252e%252e/x", "GET a.test/pub/a%2f%2e%2e;p%5c..\\x",
          "GET a.test/pub/;/../x", "GET a.test/pub/..", "GET a.test/x/../pub/y"});
}

TEST_CASE("a path that could slip past a deny is ambiguous") {
  const RuleSet rules = rules_of({"allow a.test", "deny a.test/a/key"});
  expect(
      rules, "ambiguous",
      {"GET a.test//a/key", "GET a.test/a/./key", "GET a.test/a%2Fkey", "GET a.test/a\\key",
       "GET a.test/a;v/key", "GET a.test/a/key;v/x", "GET a.test/a/key#x", "GET a.test/a/key%00x",
       "GET a.test/a/key//", "GET a.test/a/key/.", "GET a.test/a/%256bey",
       // Only a server that resolves dots first and decodes afterwards gets there.
       "GET a.test/x%2fy/../a%2fkey"});
  CHECK(decide(rules, "GET a.test//a/key").rule->text == "a.test/a/key");
}

TEST_CASE("an odd path passes where all its readings agree") {
  expect(rules_of({"allow a.test/pub/**", "deny a.test/admin/**"}), "allow",
         {"GET a.test/pub/a/../b", "GET a.test/pub//a", "GET a.test/pub/a%2fb",
          "GET a.test/pub/a;v=1", "GET a.test/pub/a\\b", "GET a.test/pub/.well-known/..x",
          "GET a.test/pub/100%", "GET a.test/pub/a%2fb;x=1//c/./d\\e/%2e/f%5cg"});
  expect(rules_of({"allow a.test/a/**", "allow a.test/b/**"}), "allow", {"GET a.test/a/../b/x"});
  expect(rules_of({"allow a.test/pub/**"}), "no_rule", {"GET a.test/x/../y"});
  expect(rules_of({"deny a.test/y"}), "deny", {"GET a.test/x/../y"});
}

TEST_CASE("npm's scoped names work") {
  for (const std::string_view rule :
       {"allow a.test", "allow GET a.test/**", "allow a.test/@*/**"}) {
    expect(rules_of({rule, "deny a.test/-/**"}), "allow", {"GET a.test/@scope%2fname"});
  }
}

TEST_CASE("a rule may name an escaped slash") {
  const RuleSet rules =
      rules_of({"allow a.test/p/acme%2Fapp/**", "allow b.test", "deny b.test/x%2fy"});
  expect(rules, "allow", {"GET a.test/p/acme%2fapp/issues"});
  expect(rules, "no_rule", {"GET a.test/p/acme/app/issues", "GET a.test/p/acme%2fother"});
  expect(rules, "ambiguous", {"GET a.test/p/acme%2fapp/../other"});
  expect(rules, "deny", {"GET b.test/x%2Fy", "GET b.test/x/y"});
}

TEST_CASE("readings that get different options disagree") {
  for (const std::string_view first :
       {"allow a.test/a/** +key", "allow a.test/a/** +private", "ask a.test/a/**"}) {
    expect(rules_of({first, "allow a.test"}), "ambiguous", {"GET a.test/a/../b"});
  }
}

TEST_CASE("a path with too many readings is refused only where a rule looks at paths") {
  const std::string request = "GET a.test/pub/%" + repeated_up_to("25", 60000);
  CHECK_FALSE(readings_of(std::string_view(request).substr(10)).complete);
  expect(rules_of({"allow a.test/pub/**"}), "ambiguous", {request});
  expect(rules_of({"allow a.test/**", "deny PUT a.test/x"}), "allow", {request});
}

TEST_CASE("the longest paths are judged by the worst patterns") {
  const std::string depth = "allow a.test" + repeated_up_to("/**/a", 200) + "/b";
  const std::string stars = "allow a.test/" + repeated_up_to("*a", 200) + "*b";
  const RuleSet rules = rules_of({depth, stars});
  const std::string deep = "GET a.test" + repeated_up_to("/a", 65000);
  const std::string wide = "GET a.test/" + repeated_up_to("a", 65000);
  expect(rules, "no_rule", {deep, wide});
  expect(rules, "allow", {deep + "/b", wide + "b", deep + "%2fa/a/b"});
}

TEST_CASE("an allow is hidden only by earlier ones that match all that it does") {
  const auto is_hidden = [](Lines lines) {
    const RuleSet rules = rules_of(lines);
    return rules.hider_of(rules.rules().back()) != nullptr;
  };
  CHECK(is_hidden({"allow a.test", "allow GET a.test/x"}));
  CHECK(is_hidden({"allow *", "allow *.a.test"}));
  CHECK(is_hidden({"allow *.a.test", "allow https://*.a.test:443"}));
  CHECK(is_hidden({"allow a.test/r/**", "allow a.test/r/*/x/**"}));
  CHECK(is_hidden({"allow a.test/v*", "allow a.test/v1*"}));
  CHECK(is_hidden({"allow GET a.test", "allow PUT a.test", "allow PUT,GET a.test"}));
  CHECK(is_hidden({"allow a.test/p/*%2F*", "allow a.test/p/a%2Fb"}));
  CHECK(is_hidden({"allow tcp://*.test:443", "allow a.test"}));
  CHECK(is_hidden({"allow GET */x", "allow tcp://a.test:443"}));
  CHECK(is_hidden({"allow GET a.test/x", "allow a.test +pinned"}));
  CHECK(is_hidden({"allow tcp://*.test:22", "allow tcp://a.test:22 +private"}));
  CHECK_FALSE(is_hidden({"allow tcp://*.test:22", "allow tcp://a.test:22"}));
  CHECK_FALSE(is_hidden({"allow a.test", "allow tcp://a.test:22"}));
  CHECK_FALSE(is_hidden({"allow a.test/p/*", "allow a.test/p/*%2F*"}));
  CHECK_FALSE(is_hidden({"allow GET a.test", "allow a.test"}));
  CHECK_FALSE(is_hidden({"allow GET a.test", "allow GET,PUT a.test"}));
  CHECK_FALSE(is_hidden({"allow a.test", "allow *.a.test"}));
  CHECK_FALSE(is_hidden({"allow *.a.test", "allow a.test"}));
  CHECK_FALSE(is_hidden({"allow a.test", "allow a.test:8443"}));
  CHECK_FALSE(is_hidden({"allow a.test/r/*", "allow a.test/r/**"}));
  CHECK_FALSE(is_hidden({"allow a.test/v1*", "allow a.test/v*"}));
  CHECK_FALSE(is_hidden({"allow *", "allow 192.0.2.1"}));
  CHECK_FALSE(is_hidden({"deny a.test", "allow a.test"}));
}

TEST_CASE("a pattern that cannot work is refused with its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "host is missing"},
      {"GET", "host is missing"},
      {"GET /path", "host is missing"},
      {"DELTE a.test", "did you mean 'DELETE'"},
      {"ANY a.test", "none for any"},
      {"CONNECT a.test", "inside a CONNECT"},
      {"a.test, b.test", "a rule of its own"},
      {"a.test GET", "host is missing"},
      {"ftp://a.test", "not a known scheme"},
      {"https://me:hunter2@a.test", "user or password"},
      {"a.test:0", "not a port"},
      {"a.test:*", "not a port"},
      {"::1", "in brackets"},
      {"a*.test", "whole first label"},
      {".a.test", "write *.a.test"},
      {"*.192.0.2.1", "no names below"},
      {"0x7f.1", "not a host"},
      {"10.0.0.0/8", "address ranges"},
      {"a.test/x?key=hunter2", "query"},
      {"a.test/x#y", "fragment"},
      {"a.test/x**", "whole segment"},
      {"a.test/x/%2e./y", "'..' segment"},
      {"a.test/{owner}", "write *"},
      {"a.test/\x1b", "control character"},
      {"tcp://a.test", "has a port"},
      {"a.test/" + std::string(kMaxPatternBytes, 'x'), "too long"},
  };
  for (const auto& [text, cause] : cases) {
    const Result<Pattern> pattern = Pattern::parse(text);
    const std::string message = pattern ? "accepted " + text : pattern.error().message;
    INFO(message);
    CHECK(message.find(cause) != std::string::npos);
    CHECK(message.find("hunter2") == std::string::npos);
  }
}

TEST_CASE("a tunnel needs the first allow for its place, and no rule that it could get round") {
  const auto tunnel = [](Lines lines, Scheme scheme = Scheme::kTcp, uint16_t port = 443) {
    return rules_of(lines).decide_tunnel(scheme, {Host::parse("a.test").value(), port}).outcome;
  };
  using enum Decision::Outcome;
  constexpr std::string_view kTcp = "allow tcp://a.test:443";
  CHECK(tunnel({kTcp, "allow a.test"}) == kAllow);
  CHECK(tunnel({"allow GET */x", kTcp}) == kNoRule);
  CHECK(tunnel({kTcp}, Scheme::kTcp, 22) == kNoRule);
  CHECK(tunnel({"allow a.test +pinned"}) == kNoRule);
  CHECK(tunnel({"allow a.test +pinned"}, Scheme::kHttps) == kAllow);
  CHECK(tunnel({"allow a.test"}, Scheme::kHttps) == kNoRule);
  CHECK(tunnel({"allow a.test +pinned", "deny tcp://a.test:443"}, Scheme::kHttps) == kDeniedByRule);

  for (const std::string_view bar :
       {"deny a.test", "deny https://a.test", "deny DELETE *", "ask http://a.test:81/x"}) {
    CHECK_MESSAGE(tunnel({kTcp, "ask a.test", bar}) == kDeniedByRule, std::string(bar));
  }
  for (const std::string_view other : {"deny http://a.test", "deny a.test:22", "deny b.test/x"}) {
    CHECK_MESSAGE(tunnel({kTcp, other}) == kAllow, std::string(other));
  }
  CHECK(tunnel({kTcp, "ask a.test"}) == kAsk);
}

TEST_CASE("of the upgrades on offer, the first that is allowed is asked for") {
  const Rule rule{.upgrades = {"spdy/3.1"}};
  CHECK(choose_upgrade(rule, "h2c, other, WebSocket, SPDY/3.1") == "WebSocket");
  CHECK(choose_upgrade(rule, "SPDY/3.1") == "SPDY/3.1");
  CHECK(choose_upgrade(rule, "h2c, TLS/1.2, HTTP/2.0,") == "");
  CHECK(choose_upgrade(rule, "h2c, SPDY/3") == std::nullopt);
}

}  // namespace
}  // namespace exeat::policy
