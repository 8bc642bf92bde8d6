#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <thread>

#include "gateway/channel/channel.h"
#include "gateway/control/home_lock.h"

namespace exeat::gateway {

// The child that carries the traffic. Its lines go to our standard error. If it ends before it is
// dismissed, so does this process.
class TrafficProcess : Pinned {
 public:
  // For a thread that outlives it. The child shares the lock, so the home is not free until its
  // listeners have closed.
  static Result<std::unique_ptr<TrafficProcess>> start(const HomeLock& lock, bool has_own_session);
  TrafficProcess(pid_t pid, UniqueFd socket, UniqueFd messages);
  // Dismisses it, and waits for its end.
  ~TrafficProcess();

  // Apart from start(), since it takes a thread.
  void watch();
  Channel& channel() { return channel_; }
  // Ends it, and this process too. Any thread may call.
  [[noreturn]] void abandon(std::string_view why) const;

 private:
  void relay_messages();
  void await_end();

  const pid_t pid_;
  UniqueFd messages_;
  std::atomic<bool> is_dismissed_ = false;
  Channel channel_;
  std::jthread watcher_;
};

}  // namespace exeat::gateway
