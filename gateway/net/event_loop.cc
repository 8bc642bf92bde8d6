#include "gateway/net/event_loop.h"

#include <algorithm>
#include <utility>

namespace exeat::gateway {

EventLoop::~EventLoop() {
  // What these hold may still use the loop as it goes.
  while (!posted_.empty()) std::exchange(posted_, {}).clear();
  delete_retired();
}

void EventLoop::run() {
  Posted posted;
  while (!is_stopped_) {
    wait_for_events(posted);
    if (poller_.dispatch()) fire_timers();
    for (std::function<void()>& work : posted) std::exchange(work, nullptr)();
    posted.clear();
    end_turn();
  }
}

void EventLoop::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  poller_.wake();
}

void EventLoop::post(std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  posted_.push_back(std::move(work));
  if (std::exchange(is_asleep_, false)) poller_.wake();
}

void EventLoop::retire(std::unique_ptr<Retirable> object) { retired_.push_back(std::move(object)); }

void EventLoop::delete_retired() {
  while (!retired_.empty()) {
    const std::unique_ptr<Retirable> last = std::move(retired_.back());
    retired_.pop_back();
  }
}

// From before the first turn, or from a destructor at the end of the last.
bool EventLoop::has_leftovers() const {
  return !retired_.empty() || !std::ranges::all_of(deferred_, &std::vector<Deferred*>::empty);
}

void EventLoop::wait_for_events(Posted& posted) {
  std::unique_lock lock(mutex_);
  const bool may_sleep = is_asleep_ = posted_.empty() && !has_leftovers();
  lock.unlock();
  poller_.collect(may_sleep);
  lock.lock();
  is_asleep_ = false;
  posted.swap(posted_);
}

void EventLoop::end_turn() {
  bool busy = true;
  while (busy) {
    busy = run_phase(Phase::kRecord) || run_phase(Phase::kSend);
  }
  delete_retired();
}

bool EventLoop::run_phase(Phase phase) {
  std::vector<Deferred*>& queue = deferred_[static_cast<size_t>(phase)];
  if (queue.empty()) return false;
  // The queue grows while it is walked, so no iterator would last.
  for (size_t next = 0; next < queue.size();) {
    Deferred* const deferred = queue[next++];
    if (deferred == nullptr) continue;
    deferred->position_ = Deferred::kUnscheduled;
    deferred->work_();
  }
  queue.clear();
  return true;
}

void EventLoop::wake_at(Instant time) {
  if (time >= wake_time_) return;
  wake_time_ = time;
  poller_.set_alarm(time);
}

void EventLoop::fire_timers() {
  const Instant now = Instant::clock::now();
  while (!timers_.empty() && timers_.begin()->first <= now) {
    Timer& timer = *timers_.begin()->second;
    timers_.erase(std::exchange(timer.entry_, timers_.end()));
    if (timer.deadline_ <= now) {
      timer.stop();
      timer.on_expiry_();
    } else if (timer.deadline_ != Instant::max()) {
      timer.enqueue();
    }
  }
  wake_time_ = Instant::max();
  if (!timers_.empty()) wake_at(timers_.begin()->first);
}

Deferred::Deferred(EventLoop& loop, EventLoop::Phase phase, std::function<void()> work)
    : loop_(loop), work_(std::move(work)), phase_(phase) {}

Deferred::~Deferred() {
  if (position_ != kUnscheduled) queue()[position_] = nullptr;
}

void Deferred::schedule() {
  if (position_ != kUnscheduled) return;
  position_ = queue().size();
  queue().push_back(this);
}

Timer::Timer(EventLoop& loop, std::function<void()> on_expiry)
    : loop_(loop), on_expiry_(std::move(on_expiry)), entry_(loop.timers_.end()) {}

Timer::~Timer() {
  if (entry_ != loop_.timers_.end()) loop_.timers_.erase(entry_);
}

void Timer::start(Duration delay) {
  deadline_ = Instant::clock::now() + delay;
  if (entry_ != loop_.timers_.end()) {
    if (entry_->first <= deadline_) return;
    loop_.timers_.erase(entry_);
  }
  enqueue();
}

void Timer::enqueue() {
  entry_ = loop_.timers_.emplace(deadline_, this);
  loop_.wake_at(deadline_);
}

// Outlives its Watch to the end of the turn, since that turn's events may still point to it.
struct Watch::State final : Retirable {
  State(int fd, std::function<void()> on_readable, std::function<void()> on_writable)
      : interest{fd, std::move(on_readable), std::move(on_writable)} {}

  Poller::Interest interest;
};

Watch::Watch(EventLoop& loop, int fd, std::function<void()> on_readable,
             std::function<void()> on_writable)
    : loop_(loop),
      state_(std::make_unique<State>(fd, std::move(on_readable), std::move(on_writable))) {}

Watch::~Watch() {
  loop_.poller_.forget(state_->interest);
  loop_.retire(std::move(state_));
}

void Watch::want_read(bool wanted) { loop_.poller_.want(state_->interest, Poller::kRead, wanted); }

void Watch::want_write(bool wanted) {
  loop_.poller_.want(state_->interest, Poller::kWrite, wanted);
}

}  // namespace exeat::gateway
