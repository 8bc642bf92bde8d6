#pragma once

#include <string_view>

#include "base/result.h"
#include "base/secret.h"

namespace exeat::cli {

// Standard input to its end or, on a terminal, one line typed unseen. One line end is dropped.
Result<Secret> read_secret_value(std::string_view name);

// A passphrase comes from its variable, or else is typed unseen.
struct Passphrase {
  Result<Secret> read() const;
  // For a new one, which is typed twice.
  Result<Secret> choose() const;

  const char* variable;
  // What it opens.
  std::string_view of;
};

constexpr Passphrase kVaultPassphrase{"EXEAT_PASSPHRASE", "vault"};
constexpr Passphrase kNextPassphrase{"EXEAT_NEW_PASSPHRASE", "vault"};
constexpr Passphrase kBackupPassphrase{"EXEAT_BACKUP_PASSPHRASE", "backup"};

inline Result<Secret> read_passphrase() { return kVaultPassphrase.read(); }
inline Result<Secret> read_new_passphrase() { return kVaultPassphrase.choose(); }

}  // namespace exeat::cli
