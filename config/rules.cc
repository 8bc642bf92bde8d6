#include "config/rules.h"

#include "base/ascii.h"
#include "base/text.h"
#include "config/audit_section.h"
#include "config/body_patterns.h"
#include "config/inspection.h"
#include "config/limits.h"
#include "config/names.h"
#include "policy/upgrade.h"

namespace exeat::config {
namespace {

using policy::Effect;
using policy::Rule;

Result<Rule> read_pattern(const Node& node) {
  std::optional<Rule> rule;
  for (const Effect effect : {Effect::kAllow, Effect::kAsk, Effect::kDeny}) {
    const Node* const pattern = node.find(name_of(effect));
    if (pattern == nullptr) continue;
    if (rule) {
      return pattern->error("a rule has only one of allow, ask and deny; start each with '- '");
    }
    const std::string text = EXEAT_TRY(pattern->text());
    rule = EXEAT_TRY(pattern->locate(parse_rule(effect, text)));
  }
  if (rule) return std::move(*rule);
  return node.error(
      "the rule has no allow, ask or deny; add one, or join its lines to the rule "
      "above by removing the '-'");
}

Result<> attach_credential(const Node& node, const Credentials& credentials, Rule& rule) {
  rule.credential = EXEAT_TRY(find_credential(node, credentials));
  return node.locate(check_credential_fits(rule));
}

Result<> read_intercept(const Node& node, Rule& rule) {
  const bool intercept = EXEAT_TRY(node.flag());
  if (intercept == rule.intercept) return {};
  if (rule.pattern.site.scheme_or_default() != Scheme::kHttps) {
    return node.error(
        "only TLS can be left unintercepted, and tcp:// always is; remove 'intercept'");
  }
  if (rule.pattern.looks_inside() || rule.credential) {
    return node.error(
        "without interception no method or path is seen, nor a body, and no credential added; "
        "remove those, or "
        "'intercept'");
  }
  rule.intercept = false;
  return {};
}

Result<> read_upgrades(const Node& list, Rule& rule) {
  if (!rule.intercept) {
    return list.error("a tunnel carries any protocol already; remove 'upgrades'");
  }
  for (const Node& item : list.items()) {
    std::string protocol = to_lower(EXEAT_TRY(item.text()));
    std::string_view version = protocol;
    const std::string_view name = take_until(version, '/');
    if (!is_token(name) || (!version.empty() && !is_token(version))) {
      return item.error(
          "'{}' is not a protocol; write it as the Upgrade header does, like SPDY/3.1",
          printable(protocol));
    }
    if (policy::is_http_upgrade(protocol)) {
      return item.error("after an upgrade to {} no rule would see the requests; remove it",
                        protocol);
    }
    if (protocol != policy::kWebSocket) rule.upgrades.push_back(std::move(protocol));
  }
  return {};
}

Result<> read_marks(const Node& list, Rule& rule) {
  for (const Node& item : list.items()) {
    const std::string names = EXEAT_TRY(item.text());
    rule.marks |= EXEAT_TRY(item.locate(policy::Marks::parse({&names, 1})));
  }
  return {};
}

Result<> read_options(const Node& node, const Credentials& credentials, Rule& rule) {
  for (const Node& member : node.children) {
    if (rule.effect == Effect::kAllow || member.key == name_of(rule.effect)) continue;
    if (is_body_key(member.key) || member.key == "expires") continue;
    return member.error("only an allow takes '{}'; move it to one, or remove it", member.key);
  }
  if (const Node* const credential = node.find("credential")) {
    EXEAT_TRY(attach_credential(*credential, credentials, rule));
  }
  if (const Node* const foreign = node.find("foreign")) {
    const size_t chosen = EXEAT_TRY(foreign->choice({"deny", "replace", "keep"}));
    rule.foreign = static_cast<policy::Foreign>(chosen);
    if (!rule.credential) {
      return foreign->error("'foreign' does nothing without a 'credential'; add one, or remove it");
    }
  }
  if (const Node* const opens = node.find("private_addresses")) {
    rule.private_addresses = EXEAT_TRY(opens->flag());
  }
  if (const Node* const intercept = node.find("intercept")) {
    EXEAT_TRY(read_intercept(*intercept, rule));
  }
  if (const Node* const upgrades = node.find("upgrades")) EXEAT_TRY(read_upgrades(*upgrades, rule));
  if (const Node* const safe = node.find("safe_outlet")) rule.safe_outlet = EXEAT_TRY(safe->flag());
  rule.inspection = EXEAT_TRY(read_rule_choices(node));
  if (rule.inspection && !rule.intercept) {
    return node.error("nothing in a tunnel is inspected; remove 'detectors' and 'uninspectable'");
  }
  rule.capture = EXEAT_TRY(read_capture(node));
  if (rule.capture != policy::Capture::kNone && !rule.intercept) {
    return node.error(
        "a tunnel has no bodies to capture; remove 'capture', or let the rule intercept");
  }
  return read_marks(node.part("marks"), rule);
}

}  // namespace

Result<Rule> parse_rule(Effect effect, std::string_view text) {
  return Rule::parse(effect, text, to_ascii);
}

Result<> check_credential_fits(const Rule& rule) {
  const policy::Site& site = rule.pattern.site;
  if (site.scheme_or_default() != Scheme::kHttps) {
    return fail(
        "a credential goes only over verified TLS, never {}://; make the rule https://, or remove "
        "the credential",
        scheme_name(site.scheme_or_default()));
  }
  if (rule.credential->may_go_to_all_of(site)) return {};
  return fail(
      "{} on port {} is outside the hosts of the credential '{}'; add it to that credential's "
      "'hosts', or narrow the rule",
      site.host.to_string(), site.port_or_default(), rule.credential->name);
}

Result<Rule> read_rule(const Node& node, const Credentials& credentials,
                       std::string_view file_name) {
  if (node.kind == Node::Kind::kText) {
    return node.error(
        "a rule starts with 'allow: ', 'ask: ' or 'deny: ', with a space after the "
        "colon; write it like '- allow: example.com'");
  }
  EXEAT_TRY(
      node.check_keys({"allow", "ask", "deny", "credential", "foreign", "private_addresses",
                       "intercept", "upgrades", "marks", "safe_outlet", "git", "jsonrpc", "mcp",
                       "graphql", "detectors", "uninspectable", "limits", "expires", "capture"}));
  Rule rule = EXEAT_TRY(read_pattern(node));
  rule.source = fmt::format("{}:{}", file_name, node.line);
  EXEAT_TRY(read_body_pattern(node, rule));
  EXEAT_TRY(read_options(node, credentials, rule));
  rule.quotas =
      EXEAT_TRY(read_rule_limits(node.part("limits"), fmt::format("the rule `{}`", rule.text)));
  if (!rule.intercept && node.part("limits").find("tokens") != nullptr) {
    return node.error(
        "no tokens can be read in a tunnel; remove 'tokens', or let the rule intercept");
  }
  if (const Node* const expires = node.find("expires")) {
    rule.expires = parse_time(EXEAT_TRY(expires->text()));
    if (!rule.expires) {
      return expires->error(
          "'expires' takes a date or a time; write it like 2027-01-31 or 2027-01-31T18:00Z");
    }
  }
  return rule;
}

}  // namespace exeat::config
