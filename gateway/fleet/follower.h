#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "audit/fleet/roll_call.h"
#include "base/file.h"
#include "gateway/fleet/gate.h"
#include "gateway/fleet/roll.h"
#include "gateway/fleet/seat.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

// Keeps a gateway in step with its fleet, on a thread of its own. Each round reads what has
// changed, has the control thread act on it, tells the fleet so, and only then holds the gate open
// for another grace.
class Follower : Pinned {
 public:
  // What the control thread is to act on.
  struct Tidings {
    store::News news;
    // Then what could not be stored meanwhile is to be tried again.
    bool was_away = false;
  };

  struct Parts {
    EventLoop& loop;
    Seat seat;
    std::unique_ptr<store::Subscription> subscription;
    const Gate& gate;
    std::function<void(Instant)> open_gate_until;
    audit::Log& log;
    // Runs on the control thread. After a failure it is given the same again.
    std::function<Result<>(const Tidings&)> act;
  };

  using Done = std::function<void(const Result<>&)>;

  explicit Follower(Parts parts);
  ~Follower() { stop(); }

  // The rest is for the control thread. This one returns once the gate is open.
  Result<> start(store::MemberRow self);
  void stop();
  void set_revision(const std::string& revision);

  // Each calls back on the control thread, when the others have acted on every change so far. The
  // first gives up after a second, and never fails. The second waits for a gateway that is silent
  // until its gate has shut, and fails if ours does.
  void when_heard(Done done) { await(false, std::move(done)); }
  void when_bound(Done done) { await(true, std::move(done)); }

  // As of the last round.
  size_t others() const { return others_; }
  // Why that round failed; empty if it did not.
  std::string trouble() const;

 private:
  struct Waiter {
    bool must_bind = false;
    Instant since;
    Done done;
    // Set by the first round that begins after it came.
    std::optional<int64_t> change;
  };

  using Act = std::function<Result<>(const Tidings&)>;

  void await(bool must_bind, Done done);
  void wake() const;
  void run(const std::stop_token& stopping);
  Result<> round(const Act& act);
  Result<> act_on_control_thread(const Tidings& tidings, const std::stop_token& stopping);
  Result<> beat(int64_t applied, Instant began);
  void answer_waiters(const store::News* news);
  void look_after(const std::vector<store::MemberRow>& members);
  void note(const Result<>& outcome);
  Duration pause() const;

  Parts parts_;
  UniqueFd wake_;
  std::atomic<size_t> others_ = 0;

  // These belong to whoever runs the rounds.
  std::list<Waiter> waiters_;
  Roll roll_;
  audit::RollCall roll_call_;
  Instant next_beat_;
  Instant next_clean_up_;
  bool was_away_ = false;
  bool is_behind_ = false;
  bool has_said_shut_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any acted_;
  std::optional<Result<>> outcome_;
  store::MemberRow self_;
  std::list<Waiter> newcomers_;
  std::string trouble_;

  std::jthread thread_;
};

}  // namespace exeat::gateway
