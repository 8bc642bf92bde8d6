#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/key_holder.h"
#include "config/snapshot.h"
#include "gateway/identity/terms.h"
#include "policy/credential.h"

namespace exeat::gateway {

// Where one credential's key is found, for one user and sandbox.
struct Loan {
  const policy::Credential* credential = nullptr;
  // What goes on the request: a secret in the vault, or a lease. It has no name if the credential
  // is personal and there is no user.
  SecretRef key;
  // For a lease; else 0.
  uint64_t recipe = 0;
  // Its name is empty if there is none.
  SecretRef certificate;
  // The secrets behind those two, as an operator names them.
  std::vector<SecretRef> secrets;
};

// All that one sandbox could use, and so all that its traffic is scanned for. Sandboxes that cannot
// differ in that share a plan.
struct Plan {
  Plan(const Terms& terms, std::string_view its_user, std::string_view its_id);

  // Each is empty unless the profile makes it matter.
  static std::string_view user_for(const Terms& terms, std::string_view user);
  static std::string_view sandbox_for(const Terms& terms, std::string_view id);

  bool needs_any(const std::set<SecretRef>& secrets) const;

  std::shared_ptr<const config::Profile> profile;
  std::string user;
  std::string sandbox;
  // In the order of the profile's credentials.
  std::vector<Loan> loans;
  // The canaries are among them.
  std::set<SecretRef> needs;
  // Those of them that tokens are only minted from. The traffic process gets just their imprints.
  std::set<SecretRef> withheld;
};

}  // namespace exeat::gateway
