#pragma once

#include <memory>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/key_holder.h"
#include "store/store.h"
#include "vault/master_key.h"
#include "vault/unlock.h"

namespace exeat::vault {

constexpr size_t kMaxSecretBytes = size_t{64} * 1024;
constexpr size_t kMaxSecretNameBytes = 128;

// The owner of exeat's own keys, or how its name begins. list() leaves them out.
constexpr std::string_view kSystemOwner = "system";

struct SecretInfo {
  SecretRef ref;
  uint32_t version = 0;
  WallTime updated;
  std::optional<WallTime> expires;
};

// A version to add. `value` must outlive it.
struct Deposit {
  SecretRef ref;
  const Secret* value = nullptr;
  std::optional<WallTime> expires;
  // How many versions to keep, this one included.
  uint32_t keep = UINT32_MAX;
  // If set, nothing is added unless this is the newest version.
  std::optional<uint32_t> replaces;
};

// "secret 'NAME'", with its owner if it has one.
std::string describe(const SecretRef& ref);

// Letters, digits, '_', '-' and '.', up to 128 of them.
Result<> check_secret_name(std::string_view name);

// Sealed, versioned secrets. Any thread may call. The store must outlive the vault.
class Vault : Pinned {
 public:
  // Sets up an empty store. For a key file that does not exist yet, makes it.
  static Result<std::unique_ptr<Vault>> create(store::Store& store, const KeySource& source,
                                               const PassphraseReader& passphrase);
  // Writes nothing.
  static Result<std::unique_ptr<Vault>> open(store::Store& store, const KeySource& source,
                                             const PassphraseReader& passphrase);

  // For create() and open(), which have checked the key.
  Vault(store::Store& store, Secret master_key);

  // Adds a version, and returns its number. Numbers go on rising after a removal.
  Result<uint32_t> put(const SecretRef& ref, const Secret& value, WallTime now);
  // Adds all or none, each to another secret. Returns their numbers, or none if a `replaces`
  // failed.
  Result<std::vector<uint32_t>> put_all(std::span<const Deposit> deposits, WallTime now);
  // Fails if any version was changed, moved or deleted behind our back.
  Result<SecretVersions> unseal(const SecretRef& ref) const;
  // Removes every version. False if there was none.
  Result<bool> remove(const SecretRef& ref);
  // For an owner that never returns, such as a sandbox: its version numbers are forgotten too.
  Result<> remove_owned_by(const std::string& owner);
  // The newest version of each, by name.
  Result<std::vector<SecretInfo>> list() const;
  // Newest first.
  Result<std::vector<SecretInfo>> history(const SecretRef& ref) const;

  // False once another process has changed the master key.
  Result<bool> has_its_key() const;
  // Puts every version under another master key, in one write. Only their data keys are touched.
  Result<> rekey(MasterKey next);
  // A copy of the store in memory, under another master key.
  Result<std::unique_ptr<store::Store>> copy_under(MasterKey key) const;

 private:
  // Absent if `replaces` failed.
  Result<std::optional<store::NewVersion>> seal(const Deposit& deposit, WallTime now) const;
  Result<SecretVersions> open_history(const SecretRef& ref,
                                      const store::SecretHistory& history) const;

  store::Store& store_;
  // Shared for as long as the rows that were read must fit the key.
  mutable std::shared_mutex key_mutex_;
  Secret master_key_;
};

}  // namespace exeat::vault
