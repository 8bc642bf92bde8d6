#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "config/additions.h"
#include "gateway/identity/sandbox.h"
#include "store/store.h"

namespace exeat::gateway {

// The values of store::SandboxRow::kind.
constexpr std::string_view kByToken = "token";
constexpr std::string_view kByAddress = "address";
constexpr std::string_view kByJwt = "jwt";
constexpr std::string_view kLaunched = "launched";

// The owner, in the vault, of the secrets that came with one run.
std::string secret_owner(std::string_view sandbox_id);

std::vector<store::MarkRow> mark_rows(policy::Marks marks, const Cause& cause);

// Every sandbox that the home knows, kept in the store. Belongs to the control thread.
class Registry : Pinned {
 public:
  struct Entry {
    store::SandboxRow row;
    Standing standing;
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

  // Fills in the id, the time and, if it is empty, the name.
  Result<Entry*> add(store::SandboxRow row, const config::Additions& additions);
  // Keeps the cause of a mark that it has already. If they cannot be stored, nothing changes.
  Result<> mark(Entry& entry, policy::Marks marks, const Cause& cause);
  // The entry has ended even if that could not be stored.
  Result<> end(Entry& entry, std::string_view reason);
  Result<> save_names(Entry& entry);
  // The entry is gone even if that could not be stored.
  Result<> remove(Entry& entry);

  // By id or name; of sandboxes that have had one name, the latest.
  Result<Entry*> find(std::string_view id_or_name);
  Entry* find_by_key(const std::string& key);
  // Oldest first.
  std::vector<Entry*> entries();
  size_t size() const { return by_id_.size(); }

 private:
  Entry& insert(store::SandboxRow row, std::shared_ptr<const config::Profile> profile);
  Result<std::shared_ptr<const config::Profile>> resolve_profile(store::SandboxRow& row);
  std::shared_ptr<const config::Profile> profile_or_none(store::SandboxRow& row);
  bool is_name_taken(const std::string& name) const;
  std::string unused_name(std::string_view id) const;

  store::Store& store_;
  std::shared_ptr<const config::Snapshot> config_;
  std::vector<store::RuleRow> added_rules_;
  // From the config's profiles, so that sandboxes with no rules of their own still share one.
  std::map<const config::Profile*, std::shared_ptr<const config::Profile>> amended_;
  std::map<std::string, Entry, std::less<>> by_id_;
  std::map<std::string, Entry*, std::less<>> by_name_;
  std::map<std::string, Entry*> by_key_;
};

}  // namespace exeat::gateway
