#include "config/preset_use.h"

#include <algorithm>

namespace exeat::config {
namespace {

using policy::Rule;

// A preset that needs a key needs it wherever its own would go; for another, any rule will do.
Result<> check_key_fits(const Preset& preset, const policy::Credential& key,
                        std::span<const Rule> rules) {
  const auto has_key = [](const Rule& rule) { return rule.credential != nullptr; };
  if (!preset.needs_key && std::ranges::any_of(rules, has_key)) return {};
  for (const Rule& rule : rules) {
    const policy::Site& site = rule.pattern.site;
    if (has_key(rule) || (preset.needs_key && !preset.credential->may_go_to_all_of(site))) continue;
    return fail(
        "the preset {} goes to {}, which is outside the hosts of the credential '{}'; add it "
        "there, "
        "or use another credential",
        preset.name, site.host.to_string(), key.name);
  }
  return {};
}

// `rules` are the preset's, within `all`. A key that is needed must go with each POST, since those
// let data out; any other must go with something.
Result<> check_key_is_sent(const Preset& preset, std::span<const Rule> rules,
                           const policy::RuleSet& all) {
  const Rule* keyless = nullptr;
  for (const Rule& rule : rules) {
    if (!rule.credential) continue;
    if (preset.needs_key && std::ranges::count(rule.pattern.methods, "POST") == 0) continue;
    const Rule* const hider = all.hider_of(rule);
    if (hider != nullptr && !hider->credential) {
      keyless = hider;
    } else if (!preset.needs_key) {
      return {};
    }
  }
  if (keyless == nullptr) return {};
  return fail(
      "the preset {}'s key is never sent where 'allow: {}' ({}) matches, because that comes first "
      "and has no credential; narrow that rule, or put one with the credential above it",
      preset.name, keyless->text, keyless->source);
}

}  // namespace

Rule with_key(Rule rule, const CredentialPointer& key) {
  const policy::Site& site = rule.pattern.site;
  if (key && site.scheme_or_default() == Scheme::kHttps && key->may_go_to_all_of(site)) {
    rule.credential = key;
  } else {
    rule.foreign = policy::Foreign::kDeny;
  }
  return rule;
}

std::vector<Rule> rules_of(const Preset& preset, const CredentialPointer& key) {
  std::vector<Rule> rules;
  for (const Preset::Grant& grant : preset.grants) {
    for (const Rule& rule : grant.rules) rules.push_back(with_key(rule, key));
  }
  return rules;
}

CredentialPointer credential_in(const Profile& profile, std::string_view variable) {
  for (const CredentialPointer& credential : profile.credentials) {
    if (!variable.empty() && credential->env == variable) return credential;
  }
  return nullptr;
}

CredentialPointer default_key(const Preset& preset, const Profile& profile,
                              const Credentials& configured) {
  if (!preset.needs_key) return nullptr;
  for (const std::string& variable : preset.variables) {
    if (CredentialPointer held = credential_in(profile, variable)) return held;
  }
  const auto found = configured.find(preset.name);
  return found != configured.end() ? found->second : preset.credential;
}

Result<> add_credential(const CredentialPointer& credential, Profile& profile) {
  if (!credential || std::ranges::count(profile.credentials, credential) != 0) return {};
  if (const CredentialPointer other = credential_in(profile, credential->env)) {
    return fail(
        "the credentials '{}' and '{}' both put their placeholder in {}; give one another 'env'",
        other->name, credential->name, other->env);
  }
  profile.credentials.push_back(credential);
  return {};
}

void replace_credential(const CredentialPointer& old, const CredentialPointer& key,
                        Profile& profile) {
  std::vector<Rule> rules = profile.rules.rules();
  for (Rule& rule : rules) {
    if (rule.credential == old) rule.credential = key;
  }
  profile.rules = policy::RuleSet(std::move(rules));
  std::ranges::replace(profile.credentials, old, key);
}

Result<> add_preset(const Preset& preset, const CredentialPointer& key, Profile& profile,
                    const policy::QuotasPointer& quotas) {
  std::vector<Rule> added = rules_of(preset, key);
  for (Rule& rule : added) rule.quotas = quotas;
  if (key) EXEAT_TRY(check_key_fits(preset, *key, added));
  EXEAT_TRY(add_credential(key, profile));
  std::vector<Rule> rules = profile.rules.rules();
  rules.insert(rules.end(), added.begin(), added.end());
  profile.rules = policy::RuleSet(std::move(rules));
  return check_key_is_sent(preset, std::span(profile.rules.rules()).last(added.size()),
                           profile.rules);
}

}  // namespace exeat::config
