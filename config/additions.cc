#include "config/additions.h"

#include <algorithm>
#include <map>

#include "config/inspection.h"
#include "config/names.h"
#include "config/preset_use.h"
#include "config/rules.h"

namespace exeat::config {
namespace {

using policy::Credential;
using policy::Rule;
using PresetKeys = std::map<const Preset*, CredentialPointer>;

template <typename T>
Result<T> for_flag(std::string_view flag, Result<T> result) {
  if (result) return result;
  return fail("{}: {}", flag, result.error().message);
}

// It goes where `like` does, and is the run's own value whatever that was.
Credential for_one_run(const Credential& like, const std::string& variable,
                       const std::string& owner) {
  return {.name = variable,
          .secret = {variable, owner},
          .env = variable,
          .placeholder = policy::placeholder_for(variable),
          .hosts = like.hosts,
          .header = like.header,
          .query_key = like.query_key,
          .prefix = like.prefix,
          .suffix = like.suffix,
          .basic_users = like.basic_users};
}

// The flag may be repeated for one variable, with more hosts.
Result<> add_secret(const Additions::RunSecret& secret, const std::string& owner,
                    std::vector<Credential>& credentials) {
  EXEAT_TRY(for_flag("--secret", check_placeholder_variable(secret.env)));
  auto credential = std::ranges::find(credentials, secret.env, &Credential::name);
  if (credential == credentials.end()) {
    credential = credentials.insert(credential, for_one_run({}, secret.env, owner));
  }
  for (const std::string& host : secret.hosts) {
    credential->hosts.push_back(EXEAT_TRY(for_flag("--secret", parse_credential_site(host))));
  }
  return {};
}

Result<> check_apart(const Credential& added, const Credential& other) {
  if (other.env == added.env || other.name == added.name) {
    return fail(
        "--secret {}: the profile's credential '{}' has that name or variable already; "
        "leave the flag out, or use another variable",
        added.env, other.name);
  }
  // A flag outranks the profile's rules, but two flags have no order that a person would expect.
  if (other.secret.owner != added.secret.owner) return {};
  for (const policy::Site& ours : added.hosts) {
    for (const policy::Site& theirs : other.hosts) {
      if (ours.port_or_default() != theirs.port_or_default()) continue;
      if (!ours.host.overlaps(theirs.host)) continue;
      return fail(
          "--secret: {} and {} are both for {}, and a request carries one credential; "
          "keep one of them",
          other.env, added.env, ours.host.to_string());
    }
  }
  return {};
}

Rule rule_for(const policy::Site& site, const std::shared_ptr<const Credential>& credential) {
  std::string text = site.host.to_string();
  if (site.port) text += ':' + std::to_string(*site.port);
  return {.effect = policy::Effect::kAllow,
          .text = std::move(text),
          .source = "--secret",
          .credential = credential,
          .pattern = {.site = site}};
}

void put_first(std::vector<Rule> rules, Profile& profile) {
  rules.insert(rules.end(), profile.rules.rules().begin(), profile.rules.rules().end());
  profile.rules = policy::RuleSet(std::move(rules));
}

// Each --secret ENV@HOST.
Result<> add_host_secrets(const Additions& additions, const std::string& owner, Profile& profile) {
  std::vector<Credential> credentials;
  for (const Additions::RunSecret& secret : additions.secrets) {
    if (!secret.hosts.empty()) EXEAT_TRY(add_secret(secret, owner, credentials));
  }
  std::vector<Rule> rules;
  for (Credential& draft : credentials) {
    for (const auto& other : profile.credentials) EXEAT_TRY(check_apart(draft, *other));
    const auto credential = std::make_shared<const Credential>(std::move(draft));
    for (const policy::Site& site : credential->hosts) rules.push_back(rule_for(site, credential));
    profile.credentials.push_back(credential);
  }
  put_first(std::move(rules), profile);
  return {};
}

// A sandbox has one placeholder in each variable, so the run's key takes the place of a credential
// of the profile's that has the same one.
CredentialPointer add_preset_secret(const Preset& preset, const std::string& variable,
                                    const std::string& owner, Profile& profile) {
  const CredentialPointer held = credential_in(profile, variable);
  auto key = std::make_shared<const Credential>(
      for_one_run(held ? *held : *preset.credential, variable, owner));
  if (held) {
    replace_credential(held, key, profile);
  } else {
    profile.credentials.push_back(key);
  }
  std::vector<Rule> rules = rules_of(preset, key);
  std::erase_if(rules, [](const Rule& rule) { return !rule.credential; });
  put_first(std::move(rules), profile);
  return key;
}

// Each --secret ENV.
Result<PresetKeys> add_preset_secrets(const Additions& additions, const std::string& owner,
                                      Profile& profile) {
  PresetKeys keys;
  for (const Additions::RunSecret& secret : additions.secrets) {
    if (!secret.hosts.empty()) continue;
    const Preset* const preset = EXEAT_TRY(preset_of_variable(secret.env));
    CredentialPointer& key = keys[preset];
    if (key) {
      return fail("--secret: {} and {} are both keys of the preset {}; keep one of them", key->env,
                  secret.env, preset->name);
    }
    key = add_preset_secret(*preset, secret.env, owner, profile);
  }
  return keys;
}

// Without the key, a wider rule on a preset's host would work only with somebody else's.
Result<> add_allows(const Additions& additions, const PresetKeys& keys, Profile& profile) {
  std::vector<Rule> rules = profile.rules.rules();
  for (const std::string& text : additions.allow) {
    Rule rule = EXEAT_TRY(for_flag("--allow", parse_rule(policy::Effect::kAllow, text)));
    rule.source = "--allow";
    for (const auto& entry : keys) rule = with_key(std::move(rule), entry.second);
    rules.push_back(std::move(rule));
  }
  profile.rules = policy::RuleSet(std::move(rules));
  for (const Rule& rule : std::span(profile.rules.rules()).last(additions.allow.size())) {
    // Only among the flags: a reload that adds a rule must not undo the whole sandbox.
    const Rule* const hider = rule.intercept ? nullptr : profile.rules.hider_of(rule);
    if (hider == nullptr || hider->source != rule.source) continue;
    return fail("--allow: '{}' never applies, because '{}' takes its host and port; put it first",
                rule.text, hider->text);
  }
  return {};
}

}  // namespace

Result<std::vector<const Preset*>> presets_of(const Additions& additions) {
  std::vector<std::string> names = additions.presets;
  for (const Additions::RunSecret& secret : additions.secrets) {
    if (secret.hosts.empty()) names.push_back(EXEAT_TRY(preset_of_variable(secret.env))->name);
  }
  return for_flag("--preset", find_presets(names));
}

Result<std::shared_ptr<const Profile>> extend(const Profile& base, const Additions& additions,
                                              const std::string& secret_owner,
                                              const Credentials& configured) {
  Profile profile = base;
  PresetKeys keys = EXEAT_TRY(add_preset_secrets(additions, secret_owner, profile));
  EXEAT_TRY(add_host_secrets(additions, secret_owner, profile));
  const std::vector<const Preset*> presets = EXEAT_TRY(presets_of(additions));
  for (const Preset* const preset : presets) {
    CredentialPointer& key = keys[preset];
    if (!key) key = default_key(*preset, profile, configured);
    EXEAT_TRY(add_preset(*preset, key, profile));
  }
  EXEAT_TRY(add_allows(additions, keys, profile));
  bind_detectors(profile);
  profile.sum_up_credentials();
  return std::make_shared<const Profile>(std::move(profile));
}

}  // namespace exeat::config
