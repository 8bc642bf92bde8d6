#include "policy/body/body_rules.h"

#include <doctest/doctest.h>

#include <array>

#include "base/ascii.h"
#include "tests/config/fixtures.h"

namespace exeat::config {
namespace {

using Kind = policy::Act::Kind;

// The first rule is on line 5.
std::string config_of(std::initializer_list<std::string_view> rules) {
  std::string text = "version: 1\nprofiles:\n  p:\n    rules:\n";
  for (const std::string_view rule : rules) text += fmt::format("      - {{{}}}\n", rule);
  return text;
}

class Rules {
 public:
  Rules(std::initializer_list<std::string_view> rules)
      : profile_(Folder().accepted(config_of(rules))->profile("p").take()) {}

  // For a request to a.test.
  std::string outcome(std::string_view line, const policy::Acts& acts) const {
    constexpr std::array kNames{"allow", "no_rule", "deny", "ask"};
    RequestHead head{.method = std::string(take_until(line, ' '))};
    head.target = line;
    const policy::Request request{Scheme::kHttps, authority_, head};
    const policy::Decision decision = profile_->rules.decide(request);
    REQUIRE(decision.outcome == policy::Decision::Outcome::kAllow);
    const auto selected = policy::BodyRules::select(profile_->rules, request, *decision.rule);
    CHECK(policy::note_on_body(profile_->rules, request, *decision.rule).empty() ==
          (selected && selected->empty()));
    if (!selected) return "unreadable";
    return selected->empty() ? "unread"
                             : kNames.at(static_cast<size_t>(selected->decide(acts).outcome));
  }
  std::string push(Kind kind, const std::string& name,
                   const std::string& repository = "/app.git") const {
    return outcome("POST " + repository + "/git-receive-pack", {{kind, name}});
  }
  std::string post(Kind kind, const std::string& name) const {
    return outcome("POST /rpc", {{kind, name}});
  }
  bool tunnels() const {
    return profile_->rules.decide_tunnel(Scheme::kTcp, {authority_.host, 22}).allowed_by != nullptr;
  }

 private:
  std::shared_ptr<const Profile> profile_;
  Authority authority_{Host::parse("a.test").value(), 443};
};

TEST_CASE("a git rule allows branches, and deletes and tags only if it says so") {
  const Rules narrow{"allow: a.test, git: {refs: [agent/*, refs/notes/*]}"};
  CHECK(narrow.push(Kind::kUpdate, "refs/heads/agent/a/b") == "allow");
  CHECK(narrow.push(Kind::kUpdate, "refs/notes/commits") == "allow");
  CHECK(narrow.push(Kind::kPushOption, "ci.skip") == "allow");
  for (const char* const ref : {"refs/heads/main", "refs/heads/Agent/a", "refs/tags/agent/a"}) {
    CHECK(narrow.push(Kind::kUpdate, ref) == "no_rule");
  }
  CHECK(narrow.push(Kind::kDelete, "refs/heads/agent/a") == "no_rule");
  CHECK(narrow.outcome("POST /app.git/git-upload-pack", {}) == "unread");
  CHECK(narrow.outcome("GET /app.git/info/refs?service=git-receive-pack", {}) == "unread");
  CHECK(narrow.outcome("PUT /app.git/refs/heads/main", {}) != "unread");

  CHECK(Rules{"allow: a.test, git: {refs: refs/*}"}.push(Kind::kUpdate, "refs/tags/v1") ==
        "no_rule");
  CHECK(Rules{"allow: a.test, git: {tags: true, deletes: true}"}.push(Kind::kDelete,
                                                                      "refs/tags/v1") == "allow");
  const Rules some_tags{"allow: a.test, git: {refs: tags/v*, tags: true, push_options: []}"};
  CHECK(some_tags.push(Kind::kUpdate, "refs/tags/v1") == "allow");
  CHECK(some_tags.push(Kind::kUpdate, "refs/tags/x") == "no_rule");
  CHECK(some_tags.push(Kind::kPushOption, "ci.skip") == "no_rule");
}

TEST_CASE("deny beats ask beats allow for each act of a body") {
  const Rules rules{"allow: a.test, git: {repositories: [acme/*, /app.git]}",
                    "ask: a.test, git: {refs: [main, release/*]}",
                    "deny: a.test/app, git: {refs: main}"};
  CHECK(rules.push(Kind::kUpdate, "refs/heads/x") == "allow");
  CHECK(rules.push(Kind::kUpdate, "refs/heads/x", "/acme/b") == "allow");
  CHECK(rules.push(Kind::kUpdate, "refs/heads/x", "/other.git") == "no_rule");
  CHECK(rules.push(Kind::kUpdate, "refs/heads/x", "/acme/../other") == "unreadable");
  CHECK(rules.push(Kind::kUpdate, "refs/heads/main", "/acme/b") == "ask");
  CHECK(rules.push(Kind::kUpdate, "refs/heads/MAIN") == "deny");
  CHECK(rules.push(Kind::kDelete, "refs/tags/main") == "deny");
  CHECK(rules.outcome("POST /app/git-receive-pack", {{Kind::kUpdate, "refs/heads/release/1"},
                                                     {Kind::kUpdate, "refs/heads/main"}}) ==
        "deny");
}

TEST_CASE("no broader allow, other spelling or tunnel lifts a limit on bodies") {
  const Rules rules{"allow: a.test", "allow: 'tcp://a.test:22'",
                    "allow: a.test/app.git/**, git: {refs: x}",
                    "allow: POST a.test/rpc, graphql: {}"};
  for (const char* const path : {"/app.git", "/app", "/APP.GIT", "/%61pp.git", "/app/.git"}) {
    CHECK(rules.push(Kind::kUpdate, "refs/heads/main", path) == "no_rule");
  }
  CHECK(rules.push(Kind::kUpdate, "refs/heads/main", "/b/../app.git") == "unreadable");
  CHECK(rules.push(Kind::kUpdate, "refs/heads/main", "/other.git") == "unread");
  for (const char* const line : {"POST /rpc", "POST /RPC/", "PUT /rpc", "GET /%72pc"}) {
    CHECK(rules.outcome(line, {{Kind::kMutation, "a"}}) == "no_rule");
  }
  CHECK(rules.outcome("POST //rpc", {}) == "unreadable");
  CHECK_FALSE(rules.tunnels());
  CHECK(Rules{"allow: a.test, graphql: {}", "deny: a.test/rpc, mcp: {tools: a}"}.post(
            Kind::kQuery, "a") == "unreadable");
}

TEST_CASE("an act does not borrow the options of a rule about other acts") {
  const Rules rules{"allow: a.test/rpc, mcp: {tools: a}, safe_outlet: true",
                    "allow: a.test, mcp: {tools: b}"};
  CHECK(rules.post(Kind::kToolCall, "a") == "allow");
  CHECK(rules.post(Kind::kToolCall, "b") == "no_rule");
}

TEST_CASE("an mcp rule keeps a session working, and a jsonrpc rule allows only its methods") {
  const Rules mcp{"allow: a.test, mcp: {tools: get_*, methods: prompts/get}",
                  "deny: a.test, mcp: {tools: '*secret*'}"};
  for (const char* const method :
       {"initialize", "notifications/cancelled", "tools/list", "prompts/get"}) {
    CHECK(mcp.post(Kind::kCall, method) == "allow");
  }
  CHECK(mcp.post(Kind::kReply, "") == "allow");
  CHECK(mcp.post(Kind::kCall, "resources/read") == "no_rule");
  CHECK(mcp.post(Kind::kToolCall, "get_issue") == "allow");
  CHECK(mcp.post(Kind::kToolCall, "ping") == "no_rule");
  CHECK(mcp.post(Kind::kToolCall, "get_Secrets") == "deny");
  const Rules plain{"allow: a.test, jsonrpc: {methods: [eth_get*, tools/*]}"};
  CHECK(plain.post(Kind::kCall, "eth_getLogs") == "allow");
  CHECK(plain.post(Kind::kToolCall, "any") == "allow");
  CHECK(plain.post(Kind::kCall, "ping") == "no_rule");
}

TEST_CASE("graphql rules for one place add up") {
  const Rules rules{
      "allow: a.test/rpc, graphql: {}, private_addresses: true",
      "allow: a.test/rpc, graphql: {operations: Mutation, fields: add*}, private_addresses: true",
      "deny: a.test/rpc, graphql: {fields: [addKey, __schema]}"};
  CHECK(rules.post(Kind::kQuery, "viewer") == "allow");
  CHECK(rules.post(Kind::kMutation, "addComment") == "allow");
  CHECK(rules.post(Kind::kMutation, "__typename") == "allow");
  CHECK(rules.post(Kind::kMutation, "deleteRef") == "no_rule");
  CHECK(rules.post(Kind::kSubscription, "a") == "no_rule");
  CHECK(rules.post(Kind::kMutation, "addKey") == "deny");
  CHECK(rules.post(Kind::kQuery, "__schema") == "deny");
}

TEST_CASE("a rule on bodies that cannot work is refused") {
  const Folder folder;
  const std::initializer_list<std::pair<std::string_view, std::string_view>> cases{
      {"allow: a.test, git: {ref: a}", "did you mean 'refs'"},
      {"allow: a.test, git: {refs: 'a, b'}", "write a list like"},
      {"allow: a.test, git: {refs: agent/}", "write a list like"},
      {"allow: a.test, git: {refs: []}", "is empty"},
      {"allow: a.test, git: {repositories: 'https://a.test/b'}", "acme/app"},
      {"allow: a.test, git: {refs: refs/tags/a, tags: false}", "names tags"},
      {"deny: a.test, git: {deletes: true}", "only an allow"},
      {"allow: a.test, git: {}, mcp: {tools: a}", "only one of"},
      {"allow: a.test, git: {}, intercept: false", "without interception"},
      {"deny: 'tcp://a.test:22', git: {}", "tunnel"},
      {"deny: a.test, mcp: {}", "names no call"},
      {"allow: a.test, jsonrpc: {tools: a}", "write 'mcp'"},
      {"allow: a.test, graphql: {operations: mutations}", "did you mean 'mutation'"},
      {"allow: a.test, graphql: {fields: a.b}", "write a list like"}};
  for (const auto& [rule, cause] : cases) folder.refused(config_of({rule}), 5, cause);
  folder.refused(config_of({"allow: a.test, mcp: {tools: a}, safe_outlet: true",
                            "allow: a.test, mcp: {tools: b}"}),
                 6, "the same options");
}

}  // namespace
}  // namespace exeat::config
