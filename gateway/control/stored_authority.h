#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/home.h"
#include "config/snapshot.h"
#include "tls/authority.h"
#include "vault/vault.h"

// The CAs as they are kept in the vault: one secret, with a new version for each change.
namespace exeat::gateway {

inline SecretRef authority_ref() { return {"ca", std::string(vault::kSystemOwner)}; }

using SharedAuthority = std::shared_ptr<const tls::CertificateAuthority>;

// A CA that sandboxes trust already, and that signs nothing yet.
struct Successor {
  SharedAuthority authority;
  WallTime takes_over;
};

struct StoredAuthorities {
  // What sandboxes are given to trust, the signer first.
  std::string trusted_pem() const;

  SharedAuthority signer;
  std::optional<Successor> next;
  // PEM, for each CA that may vouch for no origin: those two, and all that exeat ever generated.
  std::vector<std::string> own;
};

// First imports the CA that the config names, if the vault does not have it yet, or generates one
// if there is none. An import ends any rotation. Once imported, the key file is not read again.
Result<StoredAuthorities> establish_authorities(vault::Vault& vault,
                                                const std::optional<config::ImportedCa>& imported);

// Each gives what the vault holds afterwards.
Result<StoredAuthorities> store_successor(vault::Vault& vault, const Successor& next);
Result<StoredAuthorities> store_signer(vault::Vault& vault,
                                       const tls::CertificateAuthority& signer);

// Whether it could be imported. Writes nothing.
Result<> check_import(const config::ImportedCa& imported);

// Keeps the home's ca.pem and ca-bundle.pem up to date.
Result<> write_authority_files(const Home& home, const StoredAuthorities& authorities);

}  // namespace exeat::gateway
