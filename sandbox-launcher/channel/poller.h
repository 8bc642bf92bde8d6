#pragma once

#include <poll.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/clock.h"

namespace exeat::launcher {

// One turn of a loop: say what to wait for, wait, then ask what is ready. An error or a hang-up
// counts as ready, so that the read or write that follows finds it. Negative descriptors never are.
class Poller {
 public:
  void watch_readable(int fd) { watched_.push_back({.fd = fd, .events = POLLIN}); }
  void watch_writable(int fd) { watched_.push_back({.fd = fd, .events = POLLOUT}); }
  // The earliest one counts.
  void wake_at(std::optional<Instant> time);

  void wait();

  bool readable(int fd) const { return ready(fd, POLLIN); }
  bool writable(int fd) const { return ready(fd, POLLOUT); }

 private:
  bool ready(int fd, short events) const;

  std::vector<pollfd> watched_;
  std::optional<Instant> wake_at_;
};

inline bool has_passed(std::optional<Instant> time) {
  return time && *time <= Instant::clock::now();
}

// That long from now; never, if there is no `wait`.
inline std::optional<Instant> after(std::optional<Duration> wait) {
  // Anything longer would overflow the clock.
  constexpr Duration kForever = std::chrono::years(100);
  if (!wait) return std::nullopt;
  return Instant::clock::now() + std::min(*wait, kForever);
}

// Whether the read or write that just failed is worth trying again.
bool can_retry();

}  // namespace exeat::launcher
