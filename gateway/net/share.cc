#include "gateway/net/share.h"

#include <algorithm>

namespace exeat::gateway {
namespace {

// For so long after its last activity a sandbox counts as a neighbour.
constexpr std::chrono::seconds kNeighbourhoodTime{60};
// The clock also runs while the thread does not, which is not the sandbox's doing.
constexpr Share::Time kLongestMetered = std::chrono::milliseconds(3);
// So that no single piece of work earns a long rest.
constexpr Share::Time kMostDebt = Share::kCredit + std::chrono::milliseconds(20);

}  // namespace

Share::Ticket::~Ticket() {
  if (place_) share_->queue_.erase(*place_);
}

bool Share::Ticket::may_work() {
  if (place_) return false;
  if (share_->queue_.empty() && share_->has_room()) return true;
  wait();
  return false;
}

void Share::Ticket::wait() {
  if (!place_) place_ = share_->queue_.insert(share_->queue_.end(), this);
  share_->turn_end_.schedule();
}

Share::Meter::Meter(Share* share) : share_(share) {
  if (share == nullptr) return;
  began_ = Instant::clock::now();
  share->bill_ = nullptr;
  share->is_crowded_ = share->shares_.note_activity(*share, began_);
  share->pay_off(began_);
}

Share::Meter::~Meter() {
  if (share_ == nullptr || !share_->is_crowded_) return;
  const Time spent = std::min(Instant::clock::now() - began_, kLongestMetered);
  share_->used_in_turn_ += spent;
  share_->turn_end_.schedule();
  if (share_->bill_ == nullptr) {
    share_->charge(spent);
  } else {
    *share_->bill_ += spent;
    share_->refund(spent / 4);  // For the acknowledgements that it draws.
  }
}

Share::Share(Shares& shares, std::function<void()> on_slowed)
    : shares_(shares),
      on_slowed_(std::move(on_slowed)),
      turn_end_(shares.loop_, EventLoop::Phase::kSend, [this] { end_turn(); }),
      rest_(shares.loop_, [this] { serve_queue(); }) {}

void Share::charge(Time fee) {
  if (!is_crowded_ || percent_ == 100) return;
  debt_ = std::min(debt_ + std::min<Time>(fee, kCredit / 2), kMostDebt);
  if (is_slowed() && !std::exchange(has_told_, true)) on_slowed_();
}

void Share::refund(Time amount) {
  debt_ -= std::min(debt_, amount);
  if (debt_ < kCredit / 2) has_told_ = false;
}

void Share::pay_off(Instant now) {
  refund((now - std::exchange(paid_until_, now)) / 100 * percent_);
}

void Share::note_bite(size_t bytes, Time spent) {
  if (spent > 3 * kSlice / 2) {
    bite_ = std::clamp<size_t>(Time(kSlice) * bytes / spent, kSmallestBite, bite_);
  } else if (bytes == bite_ && spent < kSlice / 2) {
    bite_ = std::min(2 * bite_, kLargestBite);
  }
}

bool Share::is_slowed() const { return is_crowded_ && debt_ > kCredit; }

bool Share::has_room() const { return used_in_turn_ < kSlice && !is_slowed(); }

void Share::end_turn() {
  used_in_turn_ = {};
  if (queue_.empty()) return;
  pay_off(Instant::clock::now());
  if (is_slowed()) {
    return rest_.start(std::chrono::ceil<Duration>((debt_ - kCredit) * 100 / percent_));
  }
  shares_.loop_.post([handle = handles_.handle()] {
    if (Share* const share = handle.get()) share->serve_queue();
  });
}

void Share::serve_queue() {
  pay_off(Instant::clock::now());
  while (!queue_.empty() && has_room()) {
    Ticket& ticket = *queue_.front();
    queue_.pop_front();
    ticket.place_.reset();
    ticket.on_turn_();
  }
  turn_end_.schedule();
}

Shares::Shares(EventLoop& loop, OnSlowed on_slowed)
    : loop_(loop), on_slowed_(std::move(on_slowed)), sweep_(loop, [this] { forget_unused(); }) {
  sweep_.start(kNeighbourhoodTime);
}

const std::shared_ptr<Share>& Shares::of(const std::string& id, const std::string& name,
                                         uint32_t percent) {
  std::shared_ptr<Share>& share = by_id_[id];
  if (!share) share = std::make_shared<Share>(*this, [this, id, name] { on_slowed_(id, name); });
  share->percent_ = percent;
  return share;
}

bool Shares::note_activity(const Share& share, Instant now) {
  if (latest_ != nullptr && latest_ != &share) other_time_ = latest_time_;
  latest_ = &share;
  latest_time_ = now;
  return other_time_ && now - *other_time_ < kNeighbourhoodTime;
}

// Not sooner, or closing all its connections would clear a sandbox's debt.
void Shares::forget_unused() {
  sweep_.start(kNeighbourhoodTime);
  const Instant now = Instant::clock::now();
  std::erase_if(by_id_, [&](const auto& entry) {
    const Share& share = *entry.second;
    const bool is_unused =
        entry.second.use_count() == 1 && now - share.paid_until_ > kNeighbourhoodTime;
    if (is_unused && latest_ == &share) latest_ = nullptr;
    return is_unused;
  });
}

}  // namespace exeat::gateway
