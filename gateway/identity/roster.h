#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>

#include "gateway/identity/sandbox.h"

namespace exeat::gateway {

// One worker's view of the registry, so that identifying a sandbox takes no lock. Workers share a
// standing until its sandbox shows up, so one that is only registered costs each of them little.
class Roster {
 public:
  // Null if unknown. Whoever keeps the pointer sees later updates through it.
  std::shared_ptr<const Standing> find(std::string_view key) const;
  // Null if unknown. Valid until the next change.
  const Standing* peek(std::string_view key) const;

  void update(const std::shared_ptr<const Standing>& standing);
  void forget(std::string_view key) { places_.erase(key); }

 private:
  struct Place {
    std::shared_ptr<const Standing> standing;
    // The same, once it is a copy of our own.
    Standing* own = nullptr;
  };

  // Each key points into its sandbox.
  mutable std::unordered_map<std::string_view, Place> places_;
};

}  // namespace exeat::gateway
