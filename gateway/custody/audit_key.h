#pragma once

#include <memory>

#include "audit/log.h"
#include "base/home.h"
#include "vault/vault.h"

namespace exeat::gateway {

// The key that signs the log's checkpoints. It is made if the vault has none yet, and is then new
// until note_audit_key_used(), so that a crash in between leaves a home that can go on.
Result<audit::Key> establish_audit_key(vault::Vault& vault);
Result<> note_audit_key_used(vault::Vault& vault);

// Opens the home's log, and sees to it that audit.pub has the key.
Result<std::unique_ptr<audit::Log>> open_log(const Home& home, const audit::Key& key,
                                             const audit::Settings& settings);

}  // namespace exeat::gateway
