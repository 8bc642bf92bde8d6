#include "sandbox-launcher/channel/poller.h"

#include <algorithm>
#include <cerrno>
#include <climits>

namespace exeat::launcher {

void Poller::wake_at(std::optional<Instant> time) {
  if (time && (!wake_at_ || *time < *wake_at_)) wake_at_ = time;
}

void Poller::wait() {
  int milliseconds = -1;
  if (wake_at_) {
    const Duration left = std::chrono::ceil<Duration>(*wake_at_ - Instant::clock::now());
    milliseconds = static_cast<int>(std::clamp<Duration::rep>(left.count(), 0, INT_MAX));
  }
  // When interrupted nothing is ready, and the caller's loop comes round again.
  poll(watched_.data(), watched_.size(), milliseconds);
}

bool Poller::ready(int fd, short events) const {
  // gVisor adds flags of its own to `events`.
  return std::ranges::any_of(watched_, [&](const pollfd& entry) {
    return entry.fd == fd && (entry.events & events) != 0 && entry.revents != 0;
  });
}

bool can_retry() { return errno == EAGAIN || errno == EINTR; }

}  // namespace exeat::launcher
