#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "config/additions.h"
#include "gateway/identity/profile_book.h"
#include "gateway/identity/sandbox.h"
#include "store/fleet.h"

namespace exeat::gateway {

std::vector<store::MarkRow> mark_rows(policy::Marks marks, const Cause& cause);

// Every sandbox that the home knows, kept in the store. Belongs to the control thread.
class Registry : Pinned {
 public:
  struct Entry {
    store::SandboxRow row;
    Terms terms;
    // As Sandbox's.
    policy::Marks settled_marks;
    // What is in force here, and yet to be recorded or stored.
    policy::Marks unrecorded_marks;
    bool has_unsaved_end = false;

    // As `terms.end_reason`, but does not wait for the sweep to see an expiry.
    std::string_view end_reason_at(WallTime now) const;
    Card card() const;
  };

  // A sandbox that is not stored yet.
  struct Draft {
    store::SandboxRow row;
    std::shared_ptr<const config::Profile> profile;
    bool has_random_name = false;
  };

  Registry(store::Store& store, std::shared_ptr<const config::Snapshot> config);

  Result<> load();
  const config::Snapshot& config() const { return profiles_.config(); }
  // Gives each sandbox its profile from the new config.
  void reconfigure(std::shared_ptr<const config::Snapshot> config);

  // Oldest first. After a change to them, or when one expires, call amend().
  std::vector<store::RuleRow>& added_rules() { return profiles_.added_rules(); }
  // Gives a sandbox, or with no id each one, its profile anew.
  void amend(const std::string& id = {});

  // Checks a row, and fills in the id, the time and, if it is empty, the name.
  Result<Draft> draft(store::SandboxRow row, const config::Additions& additions);
  // In one commit, as a rule. An entry is null if another gateway has just registered its identity.
  std::vector<Result<Entry*>> add(std::vector<Draft> drafts);
  // Keeps the cause of a mark that it has already, and takes those that other gateways have given.
  // If they cannot be stored, nothing changes.
  Result<> mark(Entry& entry, policy::Marks marks, const Cause& cause);
  // The entry has ended even if that could not be stored. False if another gateway was first.
  Result<bool> end(Entry& entry, std::string_view reason);
  Result<> save_names(Entry& entry, std::string names);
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
  std::shared_ptr<const config::Profile> profile_or_none(store::SandboxRow& row);
  bool is_name_taken(const std::string& name) const;

  store::Store& store_;
  ProfileBook profiles_;
  // Each key points into its entry's row.
  std::map<std::string_view, Entry> by_id_;
  std::unordered_map<std::string_view, Entry*> by_name_;
  std::unordered_map<std::string_view, Entry*> by_key_;
  size_t unasked_ = 0;
};

}  // namespace exeat::gateway
