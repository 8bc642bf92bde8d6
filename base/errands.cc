#include "base/errands.h"

#include <condition_variable>
#include <system_error>

namespace exeat {

bool Errands::run(const std::string& lane_name, std::function<void()> work) {
  Threads to_join;
  const std::scoped_lock lock(mutex_);
  to_join.swap(finished_);
  if (stop_.stop_requested()) return false;
  Lane& lane = lanes_[lane_name];
  if (lane.threads < threads_per_lane_) {
    const auto thread = running_.emplace(running_.end());
    try {
      *thread = std::jthread([this, lane_name, thread] { serve(lane_name, thread); });
      ++lane.threads;
    } catch (const std::system_error&) {
      running_.erase(thread);
    }
  }
  if (lane.threads > 0) lane.queue.push_back(std::move(work));
  return lane.threads > 0;
}

void Errands::serve(const std::string& name, Threads::iterator self) {
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_.at(name);
  while (!lane.queue.empty()) {
    std::function<void()> work = std::move(lane.queue.front());
    lane.queue.pop_front();
    lock.unlock();
    work();
    work = nullptr;
    lock.lock();
  }
  if (--lane.threads == 0) lanes_.erase(name);
  // Otherwise stop() has taken the list.
  if (!stop_.stop_requested()) finished_.splice(finished_.end(), running_, self);
}

void Errands::stop() {
  Threads to_join;
  const std::scoped_lock lock(mutex_);
  stop_.request_stop();
  to_join.splice(to_join.end(), running_);
  to_join.splice(to_join.end(), finished_);
}

bool pause_for(Duration time, const std::stop_token& stopping) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stopping, time, [] { return false; });
  return !stopping.stop_requested();
}

}  // namespace exeat
