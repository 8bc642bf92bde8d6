#include "gateway/exchange/own_page.h"

#include <fmt/ranges.h>

#include <map>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "config/names.h"
#include "gateway/exchange/denial_answer.h"
#include "policy/body/body_pattern.h"

namespace exeat::gateway {
namespace {

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

// One on each line, so that an agent can use grep.
std::string list_of(const std::vector<std::string>& items) {
  return items.empty() ? "[]" : fmt::format("[\n{}\n]", fmt::join(items, ",\n"));
}

std::string about(const Standing& standing) {
  std::string text =
      "A request goes out only if an `allow` rule matches it and no `deny` rule does. One that an "
      "`ask` rule matches waits for a person. A rule is [METHODS] [scheme://]host[:port][/path]. "
      "This page grants nothing: to reach more, tell your operator the id of the denial.";
  if (policy::confines(standing.profile->trifecta, standing.marks)) {
    text +=
        " This sandbox has read both private data and untrusted text, so `allow` lists only what "
        "is still open";
    text += standing.profile->trifecta == policy::Trifecta::kAsk ? ", and `ask` the rest." : ".";
  }
  return text;
}

// The members `allow`, `ask`, `deny` and `unlisted_rules`, each with its comma.
std::string rules_of(const Standing& standing) {
  using policy::Effect;
  // The page is made on a worker, and is read by a model.
  constexpr size_t kMaxListed = 500;
  const config::Profile& profile = *standing.profile;
  const bool is_confined = policy::confines(profile.trifecta, standing.marks);
  std::map<Effect, std::vector<std::string>> lists{
      {Effect::kAllow, {}}, {Effect::kAsk, {}}, {Effect::kDeny, {}}};
  size_t unlisted = 0;
  for (const policy::Rule& rule : profile.rules.rules()) {
    const bool is_closed = rule.effect == Effect::kAllow && is_confined && !rule.safe_outlet;
    if (is_closed && profile.trifecta == policy::Trifecta::kDeny) continue;
    std::vector<std::string>& list = lists[is_closed ? Effect::kAsk : rule.effect];
    if (list.size() == kMaxListed) {
      ++unlisted;
    } else {
      list.push_back(
          json_string(rule.pattern.body ? rule.text + ", " + rule.pattern.body->text : rule.text));
    }
  }
  std::string members;
  for (const auto& [effect, list] : lists) {
    members += fmt::format("\"{}\":{},\n", name_of(effect), list_of(list));
  }
  return fmt::format("{}\"unlisted_rules\":{},\n", members, unlisted);
}

std::vector<std::string> limits_of(const config::Profile& profile, const Sandbox& sandbox) {
  std::vector<std::string> limits;
  for (const QuotaUse& use : quota_uses(profile, sandbox.budgets)) {
    limits.push_back(fmt::format(R"({{"limit":{},"of":{},"used":{}}})",
                                 json_string(use.quota->text), json_string(use.owner), use.used));
  }
  return limits;
}

}  // namespace

bool is_own_page(const Target& target) {
  return !target.is_tunnel && target.authority.host.text() == config::kOwnHost;
}

void note_for_own_page(const Sandbox& sandbox, const Trail& trail, const Denial& denial) {
  sandbox.denials.add(fmt::format(R"({{"time":"{}","id":"{}","type":"{}","message":{}}})",
                                  format_time(wall_now()), trail.id, name_of(denial.reason),
                                  json_string(whole_message(trail.subject(), denial))));
}

void send_own_page(ClientStream& client, const RequestHead& request, const Standing& standing) {
  const Sandbox& sandbox = *standing.sandbox;
  const config::Profile& profile = *standing.profile;
  const std::string page = fmt::format(
      "{{\"sandbox\":{},\n\"about\":{},\n\"mode\":\"{}\",\"marks\":{},\"waiting_for_approval\":{},"
      "\n{}\"limits\":{},\n\"denials\":{}}}\n",
      json_string(sandbox.name), json_string(about(standing)),
      profile.mode == policy::Mode::kObserve ? "observe" : "enforce",
      json::serialize(to_json(standing.marks.names())), sandbox.usage.held.load(),
      rules_of(standing), list_of(limits_of(profile, sandbox)),
      list_of(sandbox.denials.newest_first()));
  send_document(client, request, {.status = 200}, "application/json", page);
}

}  // namespace exeat::gateway
