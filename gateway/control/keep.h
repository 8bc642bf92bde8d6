#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "audit/resume.h"
#include "config/snapshot.h"
#include "gateway/control/home_lock.h"
#include "vault/vault.h"

namespace exeat::gateway {

// The home's vault.db, or the database that the config names. It needs no key.
Result<std::unique_ptr<store::Store>> open_store(const Home& home, const config::Snapshot& config);

// A home's store and vault, unlocked, with the lock that makes us their only writer.
struct Keep {
  // Writes nothing, unless a crash has left a change of the master key half done.
  static Result<Keep> open(HomeLock lock, const config::Snapshot& config,
                           const vault::PassphraseReader& passphrase);
  // Makes the vault, the CA and the audit key, and gives that key. A failure leaves no vault, so
  // that it can simply be tried again. If the config's database has a vault, it joins that.
  static Result<audit::Key> create(const HomeLock& lock, const config::Snapshot& config,
                                   const vault::PassphraseReader& passphrase);

  // As create(), but of what a backup holds.
  static Result<audit::Key> restore(const HomeLock& lock, const config::Snapshot& config,
                                    std::string_view backup, const Secret& backup_passphrase,
                                    const vault::PassphraseReader& passphrase);

  struct Moved {
    size_t secrets = 0;
    size_t sandboxes = 0;
  };
  // Moves all of vault.db to a database that has no vault, and records that.
  static Result<Moved> migrate(HomeLock lock, const config::Snapshot& config,
                               const store::PostgresAddress& address,
                               const vault::PassphraseReader& passphrase, std::string_view actor);

  // As vault::rotate_master_key().
  Result<> rotate_key(const config::Snapshot& config, const Secret& given) const;
  Result<std::string> back_up(const Secret& passphrase) const;

  HomeLock lock;
  std::unique_ptr<store::Store> store;
  std::unique_ptr<vault::Vault> vault;
};

}  // namespace exeat::gateway
