#include "config/amendments.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "config/preset_use.h"
#include "config/rules.h"

namespace exeat::config {
namespace {

using policy::Rule;

Result<CredentialPointer> credential_named(const std::string& name, const Profile& profile,
                                           const Credentials& configured) {
  for (const CredentialPointer& own : profile.credentials) {
    if (own->name == name) return own;
  }
  if (const auto found = configured.find(name); found != configured.end()) return found->second;
  return fail("there is no credential '{}'; name one under `credentials` in the config",
              printable(name));
}

void apply(const store::RuleRow& row, const Credentials& configured, std::vector<Rule>& rules,
           Profile& profile) {
  if (row.kind == kApprovedOutlet) profile.approved_outlets.insert(row.text);
  if (row.kind == kApprovedAsk) {
    std::erase_if(rules, [&](const Rule& rule) {
      return rule.effect == policy::Effect::kAsk && quote(rule) == row.text;
    });
  }
  if (row.kind != kAddedAllow) return;
  Result<Rule> rule = added_rule(row, profile, configured);
  if (rule && add_credential(rule->credential, profile)) rules.push_back(std::move(rule).take());
}

}  // namespace

std::string outlet_of(Scheme scheme, const Authority& authority) {
  return fmt::format("{}://{}", scheme_name(scheme), authority.to_string(default_port(scheme)));
}

Result<Rule> added_rule(const store::RuleRow& row, const Profile& profile,
                        const Credentials& configured) {
  Rule rule = EXEAT_TRY(parse_rule(policy::Effect::kAllow, row.text));
  rule.source = "added rule " + row.id;
  rule.expires = row.expires;
  if (!row.marks.empty()) rule.marks = EXEAT_TRY(policy::Marks::parse({&row.marks, 1}));
  if (row.credential.empty()) return rule;
  rule.credential = EXEAT_TRY(credential_named(row.credential, profile, configured));
  EXEAT_TRY(check_credential_fits(rule));
  return rule;
}

std::shared_ptr<const Profile> amend(const std::shared_ptr<const Profile>& base,
                                     std::span<const store::RuleRow> rows,
                                     std::string_view sandbox_id, const Credentials& configured,
                                     WallTime now) {
  const auto has_expired = [now](const auto& rule) { return rule.expires && *rule.expires <= now; };
  const auto applies = [&](const store::RuleRow& row) {
    return !has_expired(row) &&
           (row.sandbox.empty() ? row.profile == base->name : row.sandbox == sandbox_id);
  };
  if (std::ranges::none_of(rows, applies) &&
      std::ranges::none_of(base->rules.rules(), has_expired)) {
    return base;
  }

  Profile profile = *base;
  std::vector<Rule> rules = base->rules.rules();
  std::erase_if(rules, has_expired);
  for (const store::RuleRow& row : rows) {
    if (applies(row)) apply(row, configured, rules, profile);
  }
  profile.rules = policy::RuleSet(std::move(rules));
  profile.sum_up_credentials();
  return std::make_shared<const Profile>(std::move(profile));
}

std::optional<WallTime> next_expiry(const Snapshot& snapshot, WallTime now) {
  std::optional<WallTime> next;
  for (const auto& entry : snapshot.profiles) {
    for (const Rule& rule : entry.second->rules.rules()) {
      if (rule.expires > now && (!next || rule.expires < next)) next = rule.expires;
    }
  }
  return next;
}

}  // namespace exeat::config
