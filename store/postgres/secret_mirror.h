#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "store/fleet.h"

namespace exeat::store {

// The sealed secrets as the database last showed them, for when it is away. Any thread may call.
class SecretMirror : Pinned {
 public:
  using Histories = std::map<SecretRef, SecretHistory>;

  // Replaces all. Owners that begin with `unkept` are not among them.
  void fill(Histories histories, std::string unkept);
  // `fresh` is what is left of `changed`, as of change `number` or later.
  void update(const Keys& changed, Histories fresh, const Keys& gone_owners, int64_t number);
  // This process has changed these, so they are unknown until update() has caught up.
  void note_own_change(const Keys& changed, int64_t number);

  // Absent if it cannot tell.
  std::optional<SecretHistory> find(const SecretRef& ref) const;

 private:
  // By owner first.
  using Key = std::pair<std::string, std::string>;

  mutable std::mutex mutex_;
  std::optional<std::string> unkept_;
  std::map<Key, SecretHistory> histories_;
  std::map<std::string, int64_t> own_changes_;
  int64_t number_ = 0;
};

}  // namespace exeat::store
