#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/key_holder.h"
#include "base/pinned.h"
#include "base/result.h"

namespace exeat::store {

struct MarkRow {
  // "private" or "untrusted".
  std::string mark;
  WallTime earned;
  // In words, and the id of the request if one earned it.
  std::string cause;
  std::string request;

  bool operator==(const MarkRow&) const = default;
};

struct SandboxRow {
  std::string id;
  std::string name;
  // How its traffic is recognised: "token", "address" or "launched".
  std::string kind;
  // What recognises it: the token's SHA-256, the listener and source address, or the supervisor.
  std::string identity;
  std::string profile;
  std::string user;
  // JSON: what `exeat run` added to the profile.
  std::string additions;
  WallTime created;
  std::optional<WallTime> expires;
  std::optional<WallTime> ended;
  // Why it ended: "revoked", "expired", "exited", ...
  std::string end_reason;
  // Made-up addresses that must outlive a restart: an address, a space and a name on each line.
  std::string names;
  std::vector<MarkRow> marks;
};

// How to get the master key, and how to recognise it. It never holds the key.
struct MasterKeyRow {
  // "file", "passphrase" or "command".
  std::string source;
  // For a passphrase: the function, costs and salt that turn it into a key.
  std::string derivation;
  // Opens only under the right key.
  std::string proof;
  // Over the members above, to tell a damaged row from a wrong key.
  std::string checksum;
};

// One version of a secret.
struct SealedRow {
  SecretRef ref;
  uint32_t version = 0;
  WallTime created;
  std::string wrapped_key;
  std::string sealed_value;
};

// A secret should have each version from `first` to `last`. Removing it moves `first` past `last`,
// so that no number is given out twice.
struct SecretHistory {
  uint32_t first = 1;
  uint32_t last = 0;
  // Newest first.
  std::vector<SealedRow> rows;
};

// Durable rows. A write that returned is on disk. Any thread may call.
class Store : Pinned {
 public:
  virtual ~Store() = default;

  // Oldest first.
  virtual Result<std::vector<SandboxRow>> sandboxes() = 0;
  // Inserts, or replaces the row with this id. Marks are only added: one that is stored stays as
  // it is until its sandbox is removed.
  virtual Result<> put_sandbox(const SandboxRow& row) = 0;
  virtual Result<> remove_sandbox(const std::string& id) = 0;

  // Absent until a vault has been set up.
  virtual Result<std::optional<MasterKeyRow>> master_key() = 0;
  // Fails if there is one.
  virtual Result<> add_master_key(const MasterKeyRow& row) = 0;

  virtual Result<SecretHistory> secret(const SecretRef& ref) = 0;
  // The newest version of each, by name and then owner.
  virtual Result<std::vector<SealedRow>> newest_secrets() = 0;
  // False, changing nothing, unless the row's version is the one after `last`.
  virtual Result<bool> add_secret(const SealedRow& row) = 0;
  // Removes every version. False if there was none.
  virtual Result<bool> remove_secret(const SecretRef& ref) = 0;
  // Forgets the version numbers too, so it is for an owner that never returns.
  virtual Result<> remove_secrets_of(const std::string& owner) = 0;

  // Where the rows are, for messages.
  virtual const std::string& location() const = 0;
};

// Fails if the file exists.
Result<std::unique_ptr<Store>> create_sqlite(const std::string& path);
// Fails, changing nothing, if the file is missing, damaged or from a later release.
Result<std::unique_ptr<Store>> open_sqlite(const std::string& path);

}  // namespace exeat::store
