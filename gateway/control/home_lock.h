#pragma once

#include <optional>

#include "base/file.h"
#include "base/home.h"

namespace exeat::gateway {

// The right to write a home's vault and log. It is a lock on the folder itself, so it leaves no
// file behind, and the kernel frees it however the holder dies.
class HomeLock {
 public:
  // Absent while another process has it.
  static Result<std::optional<HomeLock>> try_take(const Home& home);

  // Whoever has a copy of it holds the lock too.
  int descriptor() const { return folder_.get(); }
  const Home& home() const { return home_; }

 private:
  HomeLock(Home home, UniqueFd folder) : home_(std::move(home)), folder_(std::move(folder)) {}

  Home home_;
  UniqueFd folder_;
};

}  // namespace exeat::gateway
