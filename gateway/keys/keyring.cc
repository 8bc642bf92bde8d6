#include "gateway/keys/keyring.h"

#include <algorithm>

namespace exeat::gateway {

std::vector<SecretRef> Keyring::needs_of(const config::Profile& profile) {
  std::vector<SecretRef> needs;
  needs.reserve(profile.credentials.size());
  for (const auto& credential : profile.credentials) needs.push_back(credential->secret);
  for (const config::Canary& canary : profile.canaries) {
    if (!canary.value) needs.push_back(canary.secret);
  }
  return needs;
}

Keyring::Keyring(std::shared_ptr<const config::Profile> profile,
                 std::vector<SecretVersions> secrets)
    : profile_(std::move(profile)), secrets_(std::move(secrets)), secret_set_(make_secret_set()) {}

inspect::SecretSet Keyring::make_secret_set() const {
  std::vector<inspect::NamedSecret> named;
  auto unsealed = secrets_.begin();
  const auto add_next = [&](std::string_view name, bool is_canary) {
    for (const SecretVersion& version : *unsealed++) {
      named.push_back({name, &version.value, is_canary});
    }
  };
  // Credentials come first: a value that is a canary too must still be masked in answers.
  for (const auto& credential : profile_->credentials) add_next(credential->secret.name, false);
  for (const config::Canary& canary : profile_->canaries) {
    if (canary.value) {
      named.push_back({canary.name, canary.value.get(), true});
    } else {
      add_next(canary.name, true);
    }
  }
  return inspect::SecretSet(named);
}

const SecretVersion* Keyring::newest(const policy::Credential& credential) const {
  for (size_t i = 0; i < profile_->credentials.size(); ++i) {
    if (profile_->credentials[i].get() == &credential && !secrets_[i].empty()) {
      return &secrets_[i].front();
    }
  }
  return nullptr;
}

size_t Keyring::longest_secret() const {
  size_t longest = 0;
  for (const SecretVersions& versions : secrets_) {
    for (const SecretVersion& version : versions) longest = std::max(longest, version.value.size());
  }
  return longest;
}

}  // namespace exeat::gateway
