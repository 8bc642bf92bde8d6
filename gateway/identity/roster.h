#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "gateway/identity/sandbox.h"

namespace exeat::gateway {

// The sandboxes that one worker has met, so that knowing one again takes no lock.
class Roster {
 public:
  // Null if there is no such sandbox.
  using LookUp = std::function<std::shared_ptr<const Standing>(std::string_view key)>;

  explicit Roster(LookUp look_up) : look_up_(std::move(look_up)) {}

  // Null if unknown. Whoever keeps the pointer sees later updates through it.
  std::shared_ptr<const Standing> find(std::string_view key) const;
  // Null unless it has been met. Valid until the next change.
  const Standing* peek(std::string_view key) const;

  void update(const Standing& standing);
  void forget(std::string_view key) { met_.erase(key); }

 private:
  LookUp look_up_;
  // Each key points into its sandbox.
  mutable std::unordered_map<std::string_view, std::shared_ptr<Standing>> met_;
};

}  // namespace exeat::gateway
