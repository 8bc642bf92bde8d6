#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/key_holder.h"
#include "base/pinned.h"
#include "base/result.h"
#include "store/sql.h"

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
  // How its traffic is recognised: "token", "address", "jwt", "launched", or
  // "remote" for one that a launcher on another host has booted.
  std::string kind;
  // What recognises it: the token's SHA-256, the listener and source address, the issuer and
  // subject, or the supervisor.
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
  // A JSON object of texts, or empty.
  std::string labels;
  // The value of the claim that chooses its profile.
  std::string profile_claim;
  // For a launched one in a fleet: the gateway that serves it.
  std::string gateway;
  std::vector<MarkRow> marks;
};

struct GrantRow {
  std::string id;
  std::string sandbox;
  std::string credential;
  WallTime opened;
  std::optional<WallTime> expires;
  // How many are left, if they are counted.
  std::optional<int64_t> uses;
  // Whether it closes when a command ends.
  bool for_command = false;
  std::string actor;
  // In a fleet: the gateway that opened it.
  std::string gateway;
};

// A change to a profile's rules that is not in the config; see config/amendments.h.
struct RuleRow {
  std::string id;
  std::string kind;
  std::string text;
  std::string profile;
  // An id. Empty for all sandboxes of the profile.
  std::string sandbox;
  std::string credential;
  // Names, with commas between them.
  std::string marks;
  WallTime created;
  std::optional<WallTime> expires;
  // The id of the request that it was made for; may be empty.
  std::string request;
  std::string actor;
};

// A token for the control API.
struct TokenRow {
  std::string name;
  std::string role;
  // The token's SHA-256, in hex.
  std::string digest;
  WallTime created;
  std::optional<WallTime> expires;
  std::string actor;
};

// How much of a quota one sandbox has used since its period began.
struct BudgetRow {
  std::string sandbox;
  std::string account;
  WallTime began;
  int64_t used = 0;
};

// What one gateway has added to a budget, or given back.
struct Spending {
  BudgetRow row;
  // Absent for a quota that never begins anew.
  std::optional<Duration> period;
};

// When a secret was last used, and by which sandbox.
struct UseRow {
  SecretRef ref;
  WallTime time;
  std::string sandbox;
  std::string sandbox_name;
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
  std::optional<WallTime> expires;
};

struct NewVersion {
  SealedRow row;
  // The versions before this one are dropped.
  uint32_t first_kept = 0;
  // It is no operator's doing, so tokens that were made of the version before stay in use.
  bool is_routine = false;
};

// A secret should have each version from `first` to `last`. Removing it moves `first` past `last`,
// so that no number is given out twice.
struct SecretHistory {
  uint32_t first = 1;
  uint32_t last = 0;
  // Newest first.
  std::vector<SealedRow> rows;
};

class Fleet;

// Durable rows. A write that returned is on disk. Any thread may call.
class Store : Pinned {
 public:
  virtual ~Store() = default;

  // Oldest first.
  virtual Result<std::vector<SandboxRow>> sandboxes() = 0;
  // Gives the ids of those that it has added: not one that is there, nor one whose name or identity
  // another gateway has just taken.
  virtual Result<std::set<std::string>> add_sandboxes(std::span<const SandboxRow> rows) = 0;
  Result<bool> add_sandbox(const SandboxRow& row) {
    return !EXEAT_TRY(add_sandboxes({&row, 1})).empty();
  }
  // Gives all that it has now, and so none if it is gone. One that is stored stays as it is.
  virtual Result<std::vector<MarkRow>> add_marks(const std::string& id,
                                                 std::span<const MarkRow> marks) = 0;
  // False if it has ended before.
  virtual Result<bool> end_sandbox(const std::string& id, WallTime time,
                                   const std::string& reason) = 0;
  virtual Result<> put_names(const std::string& id, const std::string& names) = 0;
  virtual Result<> remove_sandbox(const std::string& id) = 0;

  // Oldest first.
  virtual Result<std::vector<GrantRow>> grants() = 0;
  virtual Result<> add_grant(const GrantRow& row) = 0;
  // Takes one use, and gives how many are left. Absent if there was none to take.
  virtual Result<std::optional<int64_t>> spend_grant(const std::string& id) = 0;
  // False if it was not there, as for a rule.
  virtual Result<bool> remove_grant(const std::string& id) = 0;

  // Oldest first. A sandbox's own go with it.
  virtual Result<std::vector<RuleRow>> rules() = 0;
  virtual Result<> add_rule(const RuleRow& row) = 0;
  virtual Result<bool> remove_rule(const std::string& id) = 0;

  // By name.
  virtual Result<std::vector<TokenRow>> tokens() = 0;
  // False if there is one of that name.
  virtual Result<bool> add_token(const TokenRow& row) = 0;
  virtual Result<> remove_token(const std::string& digest) = 0;

  // Those of a sandbox go with it.
  virtual Result<std::vector<BudgetRow>> budgets() = 0;
  // Gives their totals. Those of sandboxes that are gone are left out.
  virtual Result<std::vector<BudgetRow>> add_to_budgets(std::span<const Spending> spent) = 0;

  // Absent until a vault has been set up.
  virtual Result<std::optional<MasterKeyRow>> master_key() = 0;
  // Fails if there is one.
  virtual Result<> add_master_key(const MasterKeyRow& row) = 0;
  // Gives a version's new `wrapped_key`.
  using Rewrap = std::function<Result<std::string>(const SealedRow&)>;
  // Changes the master key and every version, or nothing.
  virtual Result<> replace_master_key(const MasterKeyRow& row, const Rewrap& rewrap) = 0;

  virtual Result<SecretHistory> secret(const SecretRef& ref) = 0;
  // The newest version of each, by name and then owner.
  virtual Result<std::vector<SealedRow>> newest_secrets() = 0;
  // All or none. False unless each row's version is the one after its secret's `last`.
  virtual Result<bool> add_secrets(std::span<const NewVersion> versions) = 0;
  // Removes every version. False if there was none.
  virtual Result<bool> remove_secret(const SecretRef& ref) = 0;
  // Forgets the version numbers too, so it is for an owner that never returns.
  virtual Result<> remove_secrets_of(const std::string& owner) = 0;

  virtual Result<std::vector<UseRow>> uses() = 0;
  // Each replaces an earlier one of its secret. Those of secrets that are not here are left out.
  virtual Result<> put_uses(std::span<const UseRow> rows) = 0;

  // For copying: all that `work` reads is of one moment.
  virtual Result<> with_all_rows(const Work& work) = 0;
  // A copy that lives in memory.
  virtual Result<std::unique_ptr<Store>> copy() = 0;
  // The bytes of a file that open_sqlite() takes.
  virtual Result<std::string> image() = 0;

  // Where the rows are, for messages.
  virtual const std::string& location() const = 0;
  // Null unless gateways can share it.
  virtual Fleet* fleet() { return nullptr; }
};

// Fails if the file exists.
Result<std::unique_ptr<Store>> create_sqlite(const std::string& path);
// Fails, changing nothing, if the file is missing, damaged or from a later release.
Result<std::unique_ptr<Store>> open_sqlite(const std::string& path);
// An empty one. `location` stands in errors.
Result<std::unique_ptr<Store>> create_in_memory(const std::string& location);

}  // namespace exeat::store
