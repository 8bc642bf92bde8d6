#pragma once

#include <memory>

#include "audit/log.h"
#include "base/home.h"
#include "base/signing.h"
#include "vault/vault.h"

namespace exeat::gateway {

// The key that signs the log's checkpoints. It is made if the vault has none yet.
Result<std::shared_ptr<const Signer>> establish_audit_key(vault::Vault& vault);

// Opens the home's log, and sees to it that audit.pub has the key.
Result<std::unique_ptr<audit::Log>> open_log(const Home& home, std::shared_ptr<const Signer> signer,
                                             const audit::Settings& settings);

}  // namespace exeat::gateway
