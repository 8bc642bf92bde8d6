#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "vault/vault.h"

// A whole store in one encrypted file, which opens with a passphrase and needs no master key.
namespace exeat::vault {

constexpr size_t kMaxBackupBytes = size_t{160} << 20U;

// The bytes of a backup file. `thin_out` is given a copy of the store, to remove what must not come
// back.
Result<std::string> make_backup(const Vault& vault, const Secret& passphrase,
                                const std::function<Result<>(store::Store&)>& thin_out);

// Fails unless the bytes begin like a backup that this release reads.
Result<> check_backup(std::string_view backup);

// Makes a vault at `path`, under the master key that `source` gives. `then` is given it, open.
Result<> restore_backup(std::string_view backup, const Secret& passphrase, const std::string& path,
                        const KeySource& source, const PassphraseReader& vault_passphrase,
                        const std::function<Result<>(Vault&)>& then = {});

}  // namespace exeat::vault
