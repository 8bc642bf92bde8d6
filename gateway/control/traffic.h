#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <vector>

#include "gateway/control/workers.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

// How many requests were decided which way, in each second of the last hour. Belongs to the control
// thread.
class Traffic : Pinned {
 public:
  static constexpr std::chrono::seconds kKept{3600};

  struct Counts {
    uint64_t allowed = 0;
    uint64_t approved = 0;
    uint64_t observed = 0;
    uint64_t denied = 0;
  };
  struct Step {
    WallTime start;
    Counts counts;
  };

  Traffic(EventLoop& loop, const Workers& workers);

  // The last `count` steps, oldest first. The last of them is still going on.
  std::vector<Step> steps(std::chrono::seconds length, size_t count);

 private:
  void sample();

  const Workers& workers_;
  Counts seen_;
  // Only seconds in which something happened.
  std::deque<Step> seconds_;
  Timer timer_;
};

}  // namespace exeat::gateway
