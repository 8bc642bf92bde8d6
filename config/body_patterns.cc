#include "config/body_patterns.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "policy/body/body_rules.h"
#include "policy/body/git_push.h"
#include "policy/body/json_rpc.h"
#include "policy/body/json_tree.h"

namespace exeat::config {
namespace {

using policy::BodyFormat;
using policy::BodyPattern;
using policy::Globs;
using ActKind = policy::Act::Kind;

constexpr std::string_view kBranches = "refs/heads/";
constexpr std::string_view kTags = "refs/tags/";

// What an MCP client does to open, keep and explore a session, and to follow a call that it made.
const Globs& mcp_housekeeping() {
  static const Globs kMethods{
      "initialize",       "server/discover",      "ping",           "notifications/*",
      "tools/list",       "prompts/list",         "resources/list", "resources/templates/list",
      "logging/setLevel", "subscriptions/listen", "tasks/*"};
  return kMethods;
}

std::string one_line(const Node& node) {
  if (node.kind == Node::Kind::kText) return printable(trim(node.scalar));
  std::string inner;
  for (const Node& child : node.children) {
    inner += inner.empty() ? "" : ", ";
    inner += node.kind == Node::Kind::kMap ? child.key + ": " + one_line(child) : one_line(child);
  }
  return node.kind == Node::Kind::kList ? '[' + inner + ']' : '{' + inner + '}';
}

// `fits` says whether anything could have a name; it sees a letter in place of each star.
Result<Globs> read_globs(const Node& parent, std::string_view key, bool (*fits)(std::string_view),
                         std::string_view example, Globs otherwise = {}) {
  const Node* const list = parent.find(key);
  if (list == nullptr) return otherwise;
  if (list->items().empty()) {
    return list->error("'{}' is empty; list names like {}, or remove it", key, example);
  }
  Globs globs;
  for (const Node& item : list->items()) {
    std::string sample = globs.emplace_back(EXEAT_TRY(item.text()));
    std::ranges::replace(sample, '*', 'x');
    if (fits(sample)) continue;
    return item.error("nothing under '{}' can be named '{}'; write a list like {}", key,
                      printable(globs.back()), example);
  }
  return globs;
}

// A comma is far more often a list that lacks its brackets than part of a name.
bool is_name(std::string_view text) {
  return policy::is_plain_ascii(text) && text.find(',') == std::string_view::npos;
}

// A push never names the client's own copy of a branch.
bool is_ref(std::string_view text) {
  return policy::is_full_ref(fmt::format("refs/{}", text)) && !text.starts_with("origin/") &&
         text.find(',') == std::string_view::npos;
}

bool is_repository(std::string_view text) {
  return text.find_first_of(":, ") == std::string_view::npos;
}

bool is_field(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return is_alnum(c) || c == '_'; });
}

Result<Globs> read_refs(const Node& node, bool allows) {
  Globs refs;
  for (const std::string& ref : EXEAT_TRY(read_globs(
           node, "refs", is_ref, "[agent/*, refs/tags/v*]", {allows ? "*" : "refs/*"}))) {
    if (ref.starts_with("refs/")) {
      refs.push_back(ref);
    } else if (ref.starts_with("heads/") || ref.starts_with("tags/")) {
      refs.push_back("refs/" + ref);
    } else {
      refs.push_back(fmt::format("{}{}", kBranches, ref));
      // A tag would be taken for the branch of its name.
      if (!allows) refs.push_back(fmt::format("{}{}", kTags, ref));
    }
  }
  return refs;
}

Result<Globs> read_repositories(const Node& node) {
  Globs names = EXEAT_TRY(read_globs(node, "repositories", is_repository, "[acme/app]", {"*"}));
  for (std::string& name : names) {
    if (name.starts_with('/')) name.erase(0, 1);
    if (name.ends_with('/')) name.pop_back();
    if (name.ends_with(".git")) name.erase(name.rfind('.'));
  }
  return names;
}

Result<> read_tags(const Node& node, BodyPattern::Clause& refs) {
  const bool names_tags = std::ranges::any_of(
      refs.names, [](const std::string& ref) { return ref.starts_with(kTags); });
  const Node* const tags = node.find("tags");
  const bool takes_tags = tags != nullptr ? EXEAT_TRY(tags->flag()) : names_tags;
  if (names_tags && !takes_tags) return tags->error("'refs' names tags; remove those, or 'tags'");
  if (!names_tags) (takes_tags ? refs.names : refs.exceptions).push_back(std::string(kTags) + '*');
  return {};
}

Result<> read_push_options(const Node& node, BodyPattern& pattern) {
  const Node& list = node.part("push_options");
  if (list.kind == Node::Kind::kList && list.children.empty()) return {};
  Globs options = EXEAT_TRY(read_globs(node, "push_options", is_name, "[ci.skip]", {"*"}));
  pattern.clauses.push_back({ActKind::kPushOption, std::move(options)});
  return {};
}

Result<BodyPattern> read_git(const Node& node, bool allows) {
  EXEAT_TRY(node.check_keys({"repositories", "refs", "deletes", "tags", "push_options"}));
  for (const Node& member : node.children) {
    if (allows || member.key == "repositories" || member.key == "refs") continue;
    return member.error("only an allow takes '{}'; move it to one, or list 'refs'", member.key);
  }
  BodyPattern pattern{.format = BodyFormat::kGit};
  pattern.repositories = EXEAT_TRY(read_repositories(node));
  BodyPattern::Clause refs{ActKind::kUpdate};
  refs.names = EXEAT_TRY(read_refs(node, allows));
  if (allows) {
    EXEAT_TRY(read_tags(node, refs));
    EXEAT_TRY(read_push_options(node, pattern));
  }
  pattern.clauses.push_back(refs);
  const Node* const deletes = node.find("deletes");
  if (deletes != nullptr ? EXEAT_TRY(deletes->flag()) : !allows) {
    pattern.clauses.emplace_back(refs).kind = ActKind::kDelete;
  }
  return pattern;
}

Result<BodyPattern> read_calls(const Node& node, bool allows) {
  const bool is_mcp = node.key == "mcp";
  if (!is_mcp && node.find("tools") != nullptr) {
    return node.error("tools belong to MCP; write 'mcp' in place of 'jsonrpc'");
  }
  EXEAT_TRY(node.check_keys({"methods", "tools"}));
  Globs methods = EXEAT_TRY(read_globs(node, "methods", is_name, "[resources/read, eth_get*]"));
  Globs tools = EXEAT_TRY(read_globs(node, "tools", is_name, "[search, get_*]"));
  if (methods.empty() && tools.empty()) {
    return node.error("'{}' names no call; add {}'methods'", node.key, is_mcp ? "'tools' or " : "");
  }
  if (tools.empty() && policy::matches_any(methods, policy::kToolsCall, policy::LetterCase::kAny)) {
    tools = {"*"};
  }
  BodyPattern pattern{.format = BodyFormat::kJsonRpc,
                      .clauses = {{ActKind::kCall, methods}, {ActKind::kToolCall, tools}}};
  if (allows) pattern.clauses.push_back({ActKind::kReply, {"*"}});
  if (allows && is_mcp) pattern.clauses.push_back({ActKind::kCall, mcp_housekeeping()});
  return pattern;
}

Result<BodyPattern> read_graphql(const Node& node, bool allows) {
  const std::vector types{ActKind::kQuery, ActKind::kMutation, ActKind::kSubscription};
  EXEAT_TRY(node.check_keys({"operations", "fields"}));
  Globs fields = EXEAT_TRY(read_globs(node, "fields", is_field, "[viewer, add*]", {"*"}));
  if (allows) fields.emplace_back("__typename");
  BodyPattern pattern{.format = BodyFormat::kGraphql};
  if (const Node* const list = node.find("operations")) {
    if (list->items().empty()) return list->error("'operations' is empty; list some, or remove it");
    for (const Node& item : list->items()) {
      const size_t chosen = EXEAT_TRY(item.choice({"query", "mutation", "subscription"}));
      pattern.clauses.push_back({types[chosen], fields});
    }
    return pattern;
  }
  for (const ActKind type : types) {
    if (!allows || type == ActKind::kQuery) pattern.clauses.push_back({type, fields});
  }
  return pattern;
}

Result<> check_repositories(const Node& list, const policy::Rule& rule) {
  for (const std::string& name : rule.pattern.body->repositories) {
    if (starts_with_ignoring_case(name, rule.pattern.site.host.to_string() + '/')) {
      return list.error("'{}' starts with the host; write only the path, like acme/app",
                        printable(name));
    }
    if (name.find('*') == std::string::npos && !policy::covers_repository(rule, name)) {
      return list.error("'{}' is outside the rule's path; write its whole path, or widen the rule",
                        printable(name));
    }
  }
  return {};
}

Result<BodyPattern> read_pattern(const Node& node, bool allows) {
  if (node.key == "git") return read_git(node, allows);
  return node.key == "graphql" ? read_graphql(node, allows) : read_calls(node, allows);
}

}  // namespace

bool is_body_key(std::string_view key) {
  return key == "git" || key == "jsonrpc" || key == "mcp" || key == "graphql";
}

Result<> read_body_pattern(const Node& node, policy::Rule& rule) {
  for (const Node& member : node.children) {
    if (!is_body_key(member.key)) continue;
    if (rule.pattern.body) {
      return member.error("a rule has only one of git, jsonrpc, mcp and graphql; make two rules");
    }
    if (rule.pattern.site.scheme == Scheme::kTcp) {
      return member.error("no body is seen in a tcp:// tunnel; remove '{}'", member.key);
    }
    BodyPattern pattern = EXEAT_TRY(read_pattern(member, rule.effect == policy::Effect::kAllow));
    pattern.text = fmt::format("{}: {}", member.key, one_line(member));
    pattern.yaml =
        fmt::format("{}: {}", member.key, member.children.empty() ? "{}" : member.to_json());
    rule.pattern.body = std::make_shared<const BodyPattern>(std::move(pattern));
    EXEAT_TRY(check_repositories(member.part("repositories"), rule));
  }
  return {};
}

Result<> check_body_rule_reachable(const policy::Rule& rule, const policy::RuleSet& rules) {
  if (rule.effect != policy::Effect::kAllow) return {};
  const policy::Rule* const hider = rules.hider_of(rule);
  if (hider == nullptr || hider->has_options_of(rule)) return {};
  if (!rule.has_options() && !policy::share_a_format(*hider, rule)) return {};
  return fail(
      "the earlier 'allow: {}' ({}) supplies the options here, since those are chosen before the "
      "body is read; give both rules the same options, or move this one above it with a narrower "
      "path",
      hider->text, hider->source);
}

}  // namespace exeat::config
