#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "base/pinned.h"
#include "gateway/net/poller.h"

namespace exeat::gateway {

class Deferred;
class Timer;

// An object that may be done with while its own code is still on the stack.
class Retirable : Pinned {
 public:
  virtual ~Retirable() = default;
};

// One thread's events. A turn handles all that is ready and then runs the deferred work, phase by
// phase. Only post() and stop() may be called from other threads.
class EventLoop : Pinned {
 public:
  // The order is what puts a turn's audit records on file before its bytes reach a socket.
  enum class Phase : uint8_t { kRecord, kSend };

  EventLoop() = default;
  ~EventLoop();

  void run();
  // run() returns at the end of this turn.
  void stop();
  // Runs `work` in a later turn, in the order of the calls.
  void post(std::function<void()> work);
  // Deletes `object` at the end of this turn.
  void retire(std::unique_ptr<Retirable> object);
  // Deletes now what retire() has been given. For shutting down, when no more turns come.
  void delete_retired();

 private:
  friend class Deferred;
  friend class Timer;
  friend class Watch;
  using Posted = std::vector<std::function<void()>>;

  bool has_leftovers() const;
  void wait_for_events(Posted& posted);
  void end_turn();
  bool run_phase(Phase phase);
  void wake_at(Instant time);
  void fire_timers();

  Poller poller_;
  std::atomic<bool> is_stopped_ = false;
  std::mutex mutex_;  // For the next two.
  Posted posted_;
  bool is_asleep_ = false;
  // Null entries were cancelled.
  std::array<std::vector<Deferred*>, 2> deferred_;
  std::multimap<Instant, Timer*> timers_;
  std::vector<std::unique_ptr<Retirable>> retired_;
  Instant wake_time_ = Instant::max();
};

// Work for the end of the turn, run once however often it is scheduled. Destruction cancels it.
class Deferred : Pinned {
 public:
  Deferred(EventLoop& loop, EventLoop::Phase phase, std::function<void()> work);
  ~Deferred();

  void schedule();

 private:
  friend class EventLoop;
  static constexpr size_t kUnscheduled = SIZE_MAX;

  std::vector<Deferred*>& queue() { return loop_.deferred_[static_cast<size_t>(phase_)]; }

  EventLoop& loop_;
  std::function<void()> work_;
  size_t position_ = kUnscheduled;
  EventLoop::Phase phase_;
};

// A deadline. Moving it later costs one store, so it may be restarted on every read.
class Timer : Pinned {
 public:
  Timer(EventLoop& loop, std::function<void()> on_expiry);
  ~Timer();

  void start(Duration delay);
  void stop() { deadline_ = Instant::max(); }

 private:
  friend class EventLoop;

  void enqueue();

  EventLoop& loop_;
  std::function<void()> on_expiry_;
  Instant deadline_ = Instant::max();
  // Never later than the deadline; end() when not queued.
  std::multimap<Instant, Timer*>::iterator entry_;
};

// Reports a descriptor's readiness for as long as it is wanted. The descriptor must not block, and
// must stay open until the watch has gone. A callback may destroy the watch.
class Watch : Pinned {
 public:
  Watch(EventLoop& loop, int fd, std::function<void()> on_readable,
        std::function<void()> on_writable = {});
  ~Watch();

  void want_read(bool wanted);
  void want_write(bool wanted);

 private:
  struct State;

  EventLoop& loop_;
  std::unique_ptr<State> state_;
};

}  // namespace exeat::gateway
