#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/pinned.h"

namespace exeat::gateway {

// What one sandbox was last refused, for those of its clients that show nothing. Any thread may
// call.
class LatestDenials : Pinned {
 public:
  static constexpr size_t kKept = 20;

  void add(std::string json_object) {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) return;
    if (kept_.size() == kKept) kept_.pop_back();
    kept_.insert(kept_.begin(), std::move(json_object));
  }

  // For a sandbox that has ended, and so can no longer ask.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    kept_ = std::vector<std::string>();
  }

  std::vector<std::string> newest_first() const {
    const std::scoped_lock lock(mutex_);
    return kept_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> kept_;
  bool is_closed_ = false;
};

}  // namespace exeat::gateway
