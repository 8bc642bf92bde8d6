#include "store/postgres/secret_mirror.h"

namespace exeat::store {

void SecretMirror::fill(Histories histories, std::string unkept) {
  const std::scoped_lock lock(mutex_);
  unkept_ = std::move(unkept);
  histories_.clear();
  for (auto& [ref, history] : histories) histories_[{ref.owner, ref.name}] = std::move(history);
}

void SecretMirror::update(const Keys& changed, Histories fresh, const Keys& gone_owners,
                          int64_t number) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& owner : gone_owners) {
    histories_.erase(histories_.lower_bound({owner, ""}),
                     histories_.lower_bound({owner + '\0', ""}));
  }
  for (const std::string& key : changed) {
    const SecretRef ref = secret_at(key);
    histories_.erase({ref.owner, ref.name});
  }
  for (auto& [ref, history] : fresh) histories_[{ref.owner, ref.name}] = std::move(history);
  number_ = number;
  std::erase_if(own_changes_, [number](const auto& own) { return own.second <= number; });
}

void SecretMirror::note_own_change(const Keys& changed, int64_t number) {
  const std::scoped_lock lock(mutex_);
  if (!unkept_ || number <= number_) return;
  for (const std::string& key : changed) own_changes_[key] = number;
}

std::optional<SecretHistory> SecretMirror::find(const SecretRef& ref) const {
  const std::scoped_lock lock(mutex_);
  if (!unkept_ || ref.owner.starts_with(*unkept_) || own_changes_.contains(key_of(ref))) {
    return std::nullopt;
  }
  const auto found = histories_.find({ref.owner, ref.name});
  return found != histories_.end() ? found->second : SecretHistory();
}

}  // namespace exeat::store
