#include "gateway/identity/roster.h"

namespace exeat::gateway {

std::shared_ptr<const Standing> Roster::find(std::string_view key) const {
  if (const auto found = met_.find(key); found != met_.end()) return found->second;
  const std::shared_ptr<const Standing> shared = look_up_(key);
  if (!shared) return nullptr;
  return met_[shared->sandbox->key] = std::make_shared<Standing>(*shared);
}

const Standing* Roster::peek(std::string_view key) const {
  const auto found = met_.find(key);
  return found != met_.end() ? found->second.get() : nullptr;
}

void Roster::update(const Standing& standing) {
  const auto found = met_.find(standing.sandbox->key);
  if (found == met_.end()) return;
  if (found->second->sandbox == standing.sandbox) {
    *found->second = standing;
  } else {
    met_.erase(found);  // Another sandbox has its key now.
  }
}

}  // namespace exeat::gateway
