#pragma once

#include <memory>
#include <vector>

#include "base/key_holder.h"
#include "config/snapshot.h"
#include "inspect/secret_set.h"

namespace exeat::gateway {

// The secrets that sandboxes under one profile could use, and the canaries. Immutable.
class Keyring : Pinned {
 public:
  static std::vector<SecretRef> needs_of(const config::Profile& profile);

  // `secrets` answers needs_of(profile), in order.
  Keyring(std::shared_ptr<const config::Profile> profile, std::vector<SecretVersions> secrets);

  // Null if the vault has no such secret.
  const SecretVersion* newest(const policy::Credential& credential) const;
  // Old versions too.
  const inspect::SecretSet& secret_set() const { return secret_set_; }
  size_t longest_secret() const;

 private:
  inspect::SecretSet make_secret_set() const;

  std::shared_ptr<const config::Profile> profile_;
  std::vector<SecretVersions> secrets_;
  inspect::SecretSet secret_set_;
};

}  // namespace exeat::gateway
