#include "gateway/identity/roster.h"

namespace exeat::gateway {

std::shared_ptr<const Standing> Roster::find(std::string_view key) const {
  const auto found = places_.find(key);
  if (found == places_.end()) return nullptr;
  Place& place = found->second;
  if (place.own == nullptr) {
    auto own = std::make_shared<Standing>(*place.standing);
    place.own = own.get();
    place.standing = std::move(own);
  }
  return place.standing;
}

const Standing* Roster::peek(std::string_view key) const {
  const auto found = places_.find(key);
  return found != places_.end() ? found->second.standing.get() : nullptr;
}

void Roster::update(const std::shared_ptr<const Standing>& standing) {
  const std::string_view key = standing->sandbox->key;
  const auto found = places_.find(key);
  if (found == places_.end() || found->second.standing->sandbox != standing->sandbox) {
    places_.erase(key);
    places_[key] = {standing};
  } else if (found->second.own != nullptr) {
    *found->second.own = *standing;
  } else {
    found->second.standing = standing;
  }
}

}  // namespace exeat::gateway
