#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "base/clock.h"
#include "base/pinned.h"

namespace exeat {

// Runs work that blocks, on threads that last only while there is some. Each lane has threads of
// its own, so one that is stuck holds up no other. Any thread may call.
class Errands : Pinned {
 public:
  explicit Errands(size_t threads_per_lane) : threads_per_lane_(threads_per_lane) {}
  ~Errands() { stop(); }

  // False after stop(), or if there is no thread to be had. Else the work is sure to run.
  bool run(const std::string& lane, std::function<void()> work);
  // Returns when all work is done. That should see stopping(), and hurry.
  void stop();
  std::stop_token stopping() const { return stop_.get_token(); }

 private:
  struct Lane {
    std::deque<std::function<void()>> queue;
    size_t threads = 0;
  };
  using Threads = std::list<std::jthread>;

  void serve(const std::string& name, Threads::iterator self);

  const size_t threads_per_lane_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::map<std::string, Lane> lanes_;
  Threads running_;
  Threads finished_;
};

// Sleeps. False if it was told to stop.
bool pause_for(Duration time, const std::stop_token& stopping);

}  // namespace exeat
