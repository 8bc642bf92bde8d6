#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/key_holder.h"
#include "base/pinned.h"
#include "gateway/keys/plan.h"
#include "inspect/secret_set.h"
#include "tls/client_identity.h"

namespace exeat::gateway {

// What stands for a secret that is withheld.
SecretVersions imprints_of(const SecretVersions& versions);

// The secrets and tokens of one plan, as they were at one time. Immutable.
class Keyring : Pinned {
 public:
  using Identity = Result<std::shared_ptr<const tls::ClientIdentity>>;

  // `secrets` answers the plan's needs, in order.
  Keyring(std::shared_ptr<const Plan> plan, std::vector<SecretVersions> secrets);

  const std::shared_ptr<const Plan>& plan() const { return plan_; }
  // A credential of an earlier config is found by its name. Null if the plan has none.
  const Loan* loan_for(const policy::Credential& credential) const;
  // Null if there is no such secret.
  const SecretVersion* newest(const SecretRef& secret) const;
  // For a loan's certificate that has a newest().
  const Identity& identity(const SecretRef& certificate) const {
    return identities_.at(certificate);
  }

  // Old versions too.
  const inspect::SecretSet& secret_set() const { return secret_set_; }
  size_t longest_secret() const { return longest_secret_; }

 private:
  void make_secret_set();

  std::shared_ptr<const Plan> plan_;
  std::map<SecretRef, SecretVersions> secrets_;
  std::map<SecretRef, Identity> identities_;
  inspect::SecretSet secret_set_;
  size_t longest_secret_ = 0;
};

}  // namespace exeat::gateway
