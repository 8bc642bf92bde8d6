#pragma once

#include <memory>
#include <vector>

#include "config/credentials.h"
#include "config/presets.h"
#include "config/snapshot.h"

// Putting a preset into a profile, for the config and for flags alike.
namespace exeat::config {

// `rule` with `key` on it if all that it allows is within the key's hosts; else with no key.
policy::Rule with_key(policy::Rule rule, const CredentialPointer& key);

// The preset's rules, each with_key(). `key` may be null.
std::vector<policy::Rule> rules_of(const Preset& preset, const CredentialPointer& key);

// The profile's credential whose placeholder is in `variable`; else null.
CredentialPointer credential_in(const Profile& profile, std::string_view variable);

// The key of a preset for which none is named. Null unless the preset needs one.
CredentialPointer default_key(const Preset& preset, const Profile& profile,
                              const Credentials& configured);

// Does nothing if `credential` is null, or is the profile's already.
Result<> add_credential(const CredentialPointer& credential, Profile& profile);

// Puts the preset's rules after the profile's. Fails if `key` would never be sent.
Result<> add_preset(const Preset& preset, const CredentialPointer& key, Profile& profile,
                    const policy::QuotasPointer& quotas = nullptr);

// In the profile's list, and in each of its rules.
void replace_credential(const CredentialPointer& old, const CredentialPointer& key,
                        Profile& profile);

}  // namespace exeat::config
