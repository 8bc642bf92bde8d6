#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <functional>

#include "base/clock.h"
#include "base/file.h"
#include "base/pinned.h"

namespace exeat::gateway {

// What the event loop asks of the kernel. Only wake() may be called from other threads.
//
// A request pauses and resumes its sockets several times, so the kernel hears of a lost interest
// only once it has reported an event that nobody wants. A warm request then makes no such call.
class Poller : Pinned {
 public:
  static constexpr uint32_t kRead = EPOLLIN;
  static constexpr uint32_t kWrite = EPOLLOUT;

  // After forget(), it must still last until dispatch() has returned.
  struct Interest {
    int fd;
    std::function<void()> on_readable;
    std::function<void()> on_writable;
    uint32_t wanted = 0;
    uint32_t known_to_kernel = 0;
    bool is_added = false;
  };

  Poller();

  void want(Interest& interest, uint32_t event, bool is_wanted);
  void forget(Interest& interest);
  // Replaces the one before.
  void set_alarm(Instant time);
  // Ends the sleep of collect(), now or the next time.
  void wake();

  void collect(bool may_sleep);
  // Reports what has been collected. An error counts as ready. True if the alarm has rung.
  bool dispatch();

 private:
  static constexpr size_t kMostEventsInATurn = 128;

  void tell_kernel(Interest& interest);

  UniqueFd epoll_;
  UniqueFd bell_;
  UniqueFd alarm_;
  std::array<epoll_event, kMostEventsInATurn> events_{};
  size_t event_count_ = 0;
};

}  // namespace exeat::gateway
