#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/store.h"

// What a store offers when several gateways share it. docs/fleet.md has the protocol.
namespace exeat::store {

// What a write was about. The values are stored.
enum class Topic : uint8_t {
  kNothing = 0,
  kSandboxes = 1,  // By id, and so are the next three.
  kBudgets = 2,
  kGrants = 3,
  kApprovals = 4,
  kRules = 5,
  kTokens = 6,
  kSecrets = 7,         // By key_of(), and so is the next.
  kRoutineSecrets = 8,  // See NewVersion::is_routine.
  kOwnersOfSecrets = 9,
  kMasterKey = 10,
  kMembers = 11,  // One has left, and its approvals with it.
};

using Keys = std::set<std::string>;

// A secret's name has no space.
inline std::string key_of(const SecretRef& ref) { return ref.name + ' ' + ref.owner; }
inline SecretRef secret_at(const std::string& key) {
  return {key.substr(0, key.find(' ')), key.substr(key.find(' ') + 1)};
}

// The values of MemberRow::state.
constexpr std::string_view kLive = "live";
constexpr std::string_view kSilent = "silent";  // Its grace has run out.
constexpr std::string_view kStopped = "stopped";
constexpr std::string_view kRetired = "retired";

// One home of the fleet.
struct MemberRow {
  // That of its audit log.
  std::string id;
  std::string host;
  std::string version;
  std::string revision;
  Duration grace{};
  // The last change that it has acted on, and the last record that it has on disk.
  int64_t applied = 0;
  uint64_t recorded = 0;

  // The store fills in the rest.
  std::string state;
  int64_t beats = 0;
  // By the database's clock, on which no safety rests.
  WallTime seen;
  Duration silence{};
};

struct News {
  // Whether anything at all may have changed: the changes that were missed are no longer kept,
  // the database has gone back in time, or a write of ours has an unknown outcome.
  bool has_gap = false;
  bool has_more = false;
  // The number of the last change among them.
  int64_t last = 0;
  std::map<Topic, Keys> changed;
  std::vector<MemberRow> members;
};

// One gateway's ear, with a connection of its own. For one thread at a time.
class Subscription : Pinned {
 public:
  virtual ~Subscription() = default;

  // What others have changed. It gives the same again, or more, until confirm(). From a failure to
  // the next success the database counts as away, and the store's other calls fail at once.
  virtual Result<News> read() = 0;
  virtual void confirm() = 0;
  // Returns when there may be news, `wake` is readable, or the time is up.
  virtual void wait(Duration time, int wake) = 0;

  // Tells the fleet that `self` is live, and how far it has come. False if the fleet did not take
  // it for live until now, and so may have waited for none of its answers.
  virtual Result<bool> beat(const MemberRow& self) = 0;
};

// A request that one gateway holds, for all to see.
struct ApprovalRow {
  std::string id;
  std::string gateway;
  std::string sealed_request;
  // Empty until somebody has answered.
  std::string sealed_ruling;
};

struct HoldRow {
  std::string name;
  std::string reason;
  std::string placed;
  std::string actor;
};

// Records of one gateway's audit log that follow each other.
struct StretchRow {
  uint64_t first_seq = 0;
  uint64_t last_seq = 0;
  WallTime earliest;
  WallTime latest;
  // Of its records, with spaces between.
  std::string types;
  std::string last_hash;
  // One frame of Zstandard.
  std::string packed;
};

// Which stretches are wanted.
struct StretchQuery {
  std::string gateway;
  uint64_t after = 0;
  std::optional<WallTime> since;
  std::optional<WallTime> until;
  // Any of these, with spaces between. Empty for all.
  std::string types;
};

// Where the copy of a gateway's log ends.
struct CopyEnd {
  uint64_t seq = 0;
  std::string hash;
  // The text of its head.json, which names no later record than that.
  std::string head;
};

// Any thread may call.
class Fleet {
 public:
  // To the changes from now on. It also starts keeping the sealed secrets in memory, but for those
  // of owners that begin with `unkept`, so that secret() can answer while the database is away.
  virtual Result<std::unique_ptr<Subscription>> subscribe(std::string_view unkept) = 0;
  // How many changes this process has made.
  virtual uint64_t own_changes() const = 0;
  // The number of the last that anybody has.
  virtual Result<int64_t> last_change() = 0;

  // As Store's. Those that are gone are left out.
  virtual Result<std::vector<SandboxRow>> sandboxes_among(const Keys& ids) = 0;
  virtual Result<std::optional<SandboxRow>> sandbox_with(const std::string& identity) = 0;
  virtual Result<std::vector<BudgetRow>> budgets_of(const Keys& sandboxes) = 0;
  virtual Result<std::vector<GrantRow>> grants_among(const Keys& ids) = 0;

  // By id.
  virtual Result<std::vector<MemberRow>> members() = 0;
  // For a home in which no gateway runs: adds it, or ends what its last gateway has left open.
  virtual Result<> leave(const MemberRow& self) = 0;
  // Each ends what the member has left open, and is false if it has beaten since it was read.
  virtual Result<bool> give_up_on(const MemberRow& member) = 0;
  virtual Result<bool> retire(const MemberRow& member) = 0;
  // With the copy of its log.
  virtual Result<> forget(const MemberRow& member) = 0;
  virtual Result<> forget_old_changes() = 0;

  // All of them without `ids`.
  virtual Result<std::vector<ApprovalRow>> approvals(const Keys* ids) = 0;
  virtual Result<> add_approval(const ApprovalRow& row) = 0;
  // False if it is gone, or has a ruling already.
  virtual Result<bool> add_ruling(const std::string& id, const std::string& sealed_ruling) = 0;
  virtual Result<> remove_approval(const std::string& id) = 0;

  // The sole right to something, until it is given back or its gateway is no longer live. False
  // while another has it.
  virtual Result<bool> take_turn(const std::string& name, const std::string& gateway) = 0;
  virtual Result<> give_turn_back(const std::string& name, const std::string& gateway) = 0;

  // Oldest first.
  virtual Result<std::vector<HoldRow>> holds() = 0;
  // False if there is one of that name.
  virtual Result<bool> add_hold(const HoldRow& row) = 0;
  virtual Result<> remove_hold(const std::string& name) = 0;

  virtual Result<CopyEnd> end_of_copy(const std::string& gateway) = 0;
  // An empty `head` leaves the stored one.
  virtual Result<> add_stretch(const std::string& gateway, const StretchRow& row,
                               const std::string& head) = 0;
  // The next few, in order.
  virtual Result<std::vector<StretchRow>> stretches(const StretchQuery& query) = 0;
  virtual Result<> remove_stretches_before(const std::string& gateway, uint64_t seq) = 0;

 protected:
  ~Fleet() = default;
};

struct PostgresAddress {
  // As libpq takes it.
  std::string url;
  // May be empty. It is read for each connection, so the password can change.
  std::string password_file;

  bool operator==(const PostgresAddress&) const = default;
};

// The URL without what is secret in it. The error quotes nothing.
Result<std::string> describe_postgres(const std::string& url);

// Null if the database has no vault yet.
Result<std::unique_ptr<Store>> open_postgres(const PostgresAddress& address);
// Makes the tables, with all the rows of a SQLite store, or on a failure nothing. The launched
// sandboxes among them are `gateway`'s. False if the database has a vault already.
Result<bool> create_postgres(const PostgresAddress& address, Store& sqlite,
                             const std::string& gateway);

}  // namespace exeat::store
