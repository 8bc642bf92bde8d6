#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "config/additions.h"
#include "gateway/identity/sandbox.h"
#include "store/fleet.h"

namespace exeat::gateway {

// The values of store::SandboxRow::kind.
constexpr std::string_view kByToken = "token";
constexpr std::string_view kByAddress = "address";
constexpr std::string_view kByJwt = "jwt";
constexpr std::string_view kLaunched = "launched";
// Booted by a launcher on another host, and known by a token.
constexpr std::string_view kRemote = "remote";

inline bool is_booted(const store::SandboxRow& row) {
  return row.kind == kLaunched || row.kind == kRemote;
}
inline bool is_unasked(const store::SandboxRow& row) {
  return row.kind == kByAddress || row.kind == kByJwt;
}

// The owner, in the vault, of the secrets that came with one run.
std::string secret_owner(std::string_view sandbox_id);

std::vector<store::MarkRow> mark_rows(policy::Marks marks, const Cause& cause);

// Every sandbox that the home knows, kept in the store. Belongs to the control thread.
class Registry : Pinned {
 public:
  struct Entry {
    store::SandboxRow row;
    Standing standing;
    // What is in force here, and yet to be recorded or stored.
    policy::Marks unrecorded_marks;
    bool has_unsaved_end = false;
  };

  // A sandbox that is not stored yet.
  struct Draft {
    store::SandboxRow row;
    std::shared_ptr<const config::Profile> profile;
    bool has_random_name = false;
  };

  Registry(store::Store& store, std::shared_ptr<const config::Snapshot> config);

  Result<> load();
  const config::Snapshot& config() const { return *config_; }
  // Gives each sandbox its profile from the new config.
  void reconfigure(std::shared_ptr<const config::Snapshot> config);

  // Oldest first. After a change to them, or when one expires, call amend().
  std::vector<store::RuleRow>& added_rules() { return added_rules_; }
  // Gives a sandbox, or with no id each one, its profile anew. Returns what workers need.
  std::vector<Standing> amend(const std::string& id = {});

  // Checks a row, and fills in the id, the time and, if it is empty, the name.
  Result<Draft> draft(store::SandboxRow row, const config::Additions& additions);
  // In one commit, as a rule. An entry is null if another gateway has just registered its identity.
  std::vector<Result<Entry*>> add(std::vector<Draft> drafts);
  // Keeps the cause of a mark that it has already, and takes those that other gateways have given.
  // If they cannot be stored, nothing changes.
  Result<> mark(Entry& entry, policy::Marks marks, const Cause& cause);
  // The entry has ended even if that could not be stored. False if another gateway was first.
  Result<bool> end(Entry& entry, std::string_view reason);
  Result<> save_names(Entry& entry);
  // The entry is gone even if that could not be stored. The second is for one that another gateway
  // has removed.
  Result<> remove(Entry& entry);
  void forget(Entry& entry);

  // What the store has now of these, or of all.
  Result<std::vector<store::SandboxRow>> read(const store::Keys* ids);
  // Takes a row that another gateway has written. No mark and no end is undone. Null if workers
  // need not hear of it.
  Entry* merge(store::SandboxRow row);

  // By id or name; of sandboxes that have had one name, the latest.
  Result<Entry*> find(std::string_view id_or_name);
  Entry* find_by_key(const std::string& key);
  // Oldest first.
  std::vector<Entry*> entries();
  std::vector<Entry*> entries_among(const store::Keys& ids);
  size_t size() const { return by_id_.size(); }
  // Of those that have registered by themselves.
  size_t unasked() const { return unasked_; }

 private:
  Result<Entry*> add_alone(Draft draft);
  Entry& insert(store::SandboxRow row, std::shared_ptr<const config::Profile> profile);
  Result<std::shared_ptr<const config::Profile>> resolve_profile(store::SandboxRow& row);
  std::shared_ptr<const config::Profile> profile_or_none(store::SandboxRow& row);
  bool is_name_taken(const std::string& name) const;
  void note_who_has_rules();

  store::Store& store_;
  std::shared_ptr<const config::Snapshot> config_;
  std::vector<store::RuleRow> added_rules_;
  // From the config's profiles, so that sandboxes with no rules of their own still share one.
  std::map<const config::Profile*, std::shared_ptr<const config::Profile>> amended_;
  std::set<std::string, std::less<>> with_own_rules_;
  // Each key points into its entry's sandbox.
  std::map<std::string_view, Entry> by_id_;
  std::unordered_map<std::string_view, Entry*> by_name_;
  std::unordered_map<std::string_view, Entry*> by_key_;
  size_t unasked_ = 0;
};

}  // namespace exeat::gateway
