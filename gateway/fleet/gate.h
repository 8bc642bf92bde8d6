#pragma once

#include <atomic>

#include "base/clock.h"

namespace exeat::gateway {

// Until when a gateway may act on what it last heard from its fleet. It shuts by itself, so no
// thread that is stuck can hold it open. Any thread may call.
class Gate {
 public:
  void open_until(Instant time) { until_ = time; }

  bool is_open() const {
    const Instant until = until_.load(std::memory_order_acquire);
    return until == Instant::max() || Instant::clock::now() < until;
  }

 private:
  std::atomic<Instant> until_ = Instant::max();
};

}  // namespace exeat::gateway
