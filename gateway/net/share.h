#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/handle.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

class Shares;

// One sandbox's part of one worker's time. It matters only while the worker has another sandbox,
// and then in two ways. Each turn of the loop has a slice of it, so that nobody waits behind a
// thousand connections. And time that moves nothing which is allowed runs up a debt, past which the
// sandbox's connections rest. docs/limits.md has the figures.
class Share : Pinned {
 public:
  using Time = Instant::duration;

  static constexpr std::chrono::microseconds kSlice{100};
  static constexpr std::chrono::milliseconds kCredit{500};
  static constexpr size_t kSmallestBite = 128;
  static constexpr size_t kLargestBite = size_t{64} * 1024;

  // A place in the queue, which it leaves when it goes.
  class Ticket : Pinned {
   public:
    Ticket(std::shared_ptr<Share> share, std::function<void()> on_turn)
        : share_(std::move(share)), on_turn_(std::move(on_turn)) {}
    ~Ticket();

    Share& share() const { return *share_; }
    bool is_waiting() const { return place_.has_value(); }
    // If not, `on_turn` is called from the loop when it may.
    bool may_work();
    // For the same call, behind those that wait already.
    void wait();

   private:
    friend class Share;

    std::shared_ptr<Share> share_;
    std::function<void()> on_turn_;
    std::optional<std::list<Ticket*>::iterator> place_;
  };

  // Charges the time until it goes. The share may be null.
  class Meter : Pinned {
   public:
    explicit Meter(Share* share);
    ~Meter();

   private:
    Share* share_;
    Instant began_;
  };

  Share(Shares& shares, std::function<void()> on_slowed);

  // What is being metered now has moved something that is allowed, and so makes no debt. Its time
  // is added to `bill`, which must last to the end of the turn.
  void note_fruit(Time& bill) { bill_ = &bill; }
  // For work that has proved to be in vain. One fee alone never slows it.
  void charge(Time fee);
  // For an earlier expense that has proved its use, such as a handshake.
  void refund(Time amount);

  bool is_slowed() const;

  // How many bytes are to be worked on at once, so that even costly ones fit in about a slice.
  // Absent while it has the worker to itself.
  std::optional<size_t> bite() const { return is_crowded_ ? std::optional(bite_) : std::nullopt; }
  void note_bite(size_t bytes, Time spent);

 private:
  friend class Shares;

  bool has_room() const;
  void pay_off(Instant now);
  void end_turn();
  void serve_queue();

  Shares& shares_;
  std::function<void()> on_slowed_;
  uint32_t percent_ = 100;
  Time debt_{};
  Instant paid_until_ = Instant::clock::now();
  Time used_in_turn_{};
  size_t bite_ = kLargestBite;
  Time* bill_ = nullptr;
  bool is_crowded_ = false;
  bool has_told_ = false;
  std::list<Ticket*> queue_;
  Deferred turn_end_;
  Timer rest_;
  HandleSource<Share> handles_{*this};
};

// Those of one worker.
class Shares : Pinned {
 public:
  // It is given a sandbox's id and name, once for each spell in which that is slowed.
  using OnSlowed = std::function<void(const std::string& id, const std::string& name)>;

  Shares(EventLoop& loop, OnSlowed on_slowed);

  // `percent` of the worker's time pays debts off.
  const std::shared_ptr<Share>& of(const std::string& id, const std::string& name,
                                   uint32_t percent);

 private:
  friend class Share;

  // Whether another has been active lately.
  bool note_activity(const Share& share, Instant now);
  void forget_unused();

  EventLoop& loop_;
  OnSlowed on_slowed_;
  std::unordered_map<std::string, std::shared_ptr<Share>> by_id_;
  const Share* latest_ = nullptr;
  Instant latest_time_;
  // Of the latest but one.
  std::optional<Instant> other_time_;
  Timer sweep_;
};

}  // namespace exeat::gateway
