#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "config/snapshot.h"
#include "store/store.h"

namespace exeat::gateway {

// Works out which profile a sandbox has, from the config, the added rules and its own row. Each
// process has one, and they agree.
class ProfileBook {
 public:
  using Pointer = std::shared_ptr<const config::Profile>;

  explicit ProfileBook(std::shared_ptr<const config::Snapshot> config)
      : config_(std::move(config)) {}

  const config::Snapshot& config() const { return *config_; }
  void reconfigure(std::shared_ptr<const config::Snapshot> config);

  // Oldest first. After a change to them, or when one expires, call note_rules().
  std::vector<store::RuleRow>& added_rules() { return added_rules_; }
  void note_rules(bool concern_all);
  void forget_rules_of(const std::string& sandbox);
  // If not, its profile is one that others share, and so is soon at hand.
  bool is_unique(const store::SandboxRow& row) const;

  // For one that registers by itself, it also names the profile in the row.
  Result<Pointer> resolve(store::SandboxRow& row);
  // For when that fails. It has no rules.
  Pointer none_for(const store::SandboxRow& row) const;

 private:
  std::shared_ptr<const config::Snapshot> config_;
  std::vector<store::RuleRow> added_rules_;
  // From the config's profiles, so that sandboxes with no rules of their own still share one.
  std::map<const config::Profile*, Pointer> amended_;
  std::set<std::string, std::less<>> with_own_rules_;
};

}  // namespace exeat::gateway
