#include "gateway/fleet/follower.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "base/diagnostics.h"
#include "base/thread.h"

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;

constexpr Duration kBeatInterval = 250ms;
constexpr Duration kTimeBetweenCleanUps = 1min;

}  // namespace

Follower::Follower(Parts parts)
    : parts_(std::move(parts)), wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  parts_.open_gate_until(Instant::min());
}

Result<> Follower::start(store::MemberRow self) {
  self_ = std::move(self);
  do {
    EXEAT_TRY(round(parts_.act));
  } while (is_behind_);
  thread_ = start_thread("exeat-fleet", std::bind_front(&Follower::run, this));
  return {};
}

void Follower::stop() {
  thread_.request_stop();
  wake();
  thread_ = {};
}

void Follower::set_revision(const std::string& revision) {
  const std::scoped_lock lock(mutex_);
  self_.revision = revision;
}

std::string Follower::trouble() const {
  const std::scoped_lock lock(mutex_);
  return trouble_;
}

void Follower::await(bool must_bind, Done done) {
  // One that we do not know of yet may be serving, which only binding must allow for.
  if (!must_bind && others_ == 0) return done({});
  const std::scoped_lock lock(mutex_);
  newcomers_.push_back({must_bind, Instant::clock::now(), std::move(done)});
  wake();
}

void Follower::wake() const { eventfd_write(wake_.get(), 1); }

void Follower::run(const std::stop_token& stopping) {
  while (!stopping.stop_requested()) {
    const Result<> outcome =
        round([&](const Tidings& tidings) { return act_on_control_thread(tidings, stopping); });
    if (stopping.stop_requested()) return;
    note(outcome);
    if (!outcome || !is_behind_) parts_.subscription->wait(pause(), wake_.get());
    eventfd_t unused = 0;
    eventfd_read(wake_.get(), &unused);
  }
}

// An answer sends no notification, so whoever waits for one looks again, ever less often.
Duration Follower::pause() const {
  if (waiters_.empty() || was_away_) return kBeatInterval;
  const auto waited = std::chrono::floor<Duration>(Instant::clock::now() - waiters_.back().since);
  return std::clamp<Duration>(waited / 4, 1ms, 50ms);
}

Result<> Follower::round(const Act& act) {
  {
    const std::scoped_lock lock(mutex_);
    waiters_.splice(waiters_.end(), newcomers_);
  }
  const Instant began = Instant::clock::now();
  const Tidings tidings{EXEAT_TRY(parts_.subscription->read()), was_away_};
  const store::News& news = tidings.news;
  roll_.note(news.members, Instant::clock::now());
  answer_waiters(&news);
  if (!news.changed.empty() || news.has_gap || was_away_) EXEAT_TRY(act(tidings));
  parts_.subscription->confirm();
  was_away_ = false;
  is_behind_ = news.has_more;
  if (is_behind_) return {};
  EXEAT_TRY(beat(news.last, began));
  look_after(news.members);
  return {};
}

Result<> Follower::act_on_control_thread(const Tidings& tidings, const std::stop_token& stopping) {
  parts_.loop.post([this, tidings] {
    Result<> outcome = parts_.act(tidings);
    const std::scoped_lock lock(mutex_);
    outcome_ = std::move(outcome);
    acted_.notify_one();
  });
  std::unique_lock lock(mutex_);
  acted_.wait(lock, stopping, [this] { return outcome_.has_value(); });
  return std::exchange(outcome_, {}).value_or(Error{"the gateway is shutting down"});
}

Result<> Follower::beat(int64_t applied, Instant began) {
  std::unique_lock lock(mutex_);
  if (std::exchange(self_.applied, applied) == applied && began < next_beat_) return {};
  self_.recorded = parts_.log.synced_seq();
  const store::MemberRow self = self_;
  lock.unlock();
  // If the fleet had given up on us, then what we have read may lack a mark that did not wait.
  is_behind_ = !EXEAT_TRY(parts_.subscription->beat(self));
  if (is_behind_) {
    next_beat_ = {};
  } else {
    next_beat_ = began + (kBeatInterval / 2);
    parts_.open_gate_until(began + self.grace);
  }
  return {};
}

// `news` is null if the database is away.
void Follower::answer_waiters(const store::News* news) {
  const Instant now = Instant::clock::now();
  const std::string& self = parts_.seat.id;
  std::erase_if(waiters_, [&](Waiter& waiter) {
    if (news != nullptr && news->has_gap) waiter.change.reset();
    if (news != nullptr && !news->has_more && !waiter.change) waiter.change = news->last;
    const auto has_happened = waiter.must_bind ? binds_all : is_heard;
    Result<> outcome;
    if (news == nullptr || !waiter.change || !has_happened(news->members, self, *waiter.change)) {
      if (waiter.must_bind && parts_.gate.is_open()) return false;
      if (waiter.must_bind) outcome = fail("the other gateways cannot be told: {}", trouble());
      if (!waiter.must_bind && news != nullptr && now - waiter.since < kLongestHearing) {
        return false;
      }
    }
    parts_.loop.post([done = std::move(waiter.done), outcome] { done(outcome); });
    return true;
  });
}

// What fails here is tried again in a later round.
void Follower::look_after(const std::vector<store::MemberRow>& members) {
  const Instant now = Instant::clock::now();
  store::Fleet& fleet = *parts_.seat.fleet;
  size_t others = 0;
  for (const store::MemberRow& member : members) {
    if (member.id == parts_.seat.id || member.state != store::kLive) continue;
    ++others;
    if (!roll_.is_overdue(member, now)) continue;
    if (const Result<bool> has_ended = fleet.give_up_on(member); has_ended && *has_ended) {
      report(fmt::format("gateway {} on {} has been silent for its grace of {}", member.id,
                         member.host, format_duration(member.grace)));
      was_away_ = true;  // We hear of no change of our own, and its approvals are gone.
    }
  }
  others_ = others;
  roll_call_.take_if_due(members, parts_.log, now);
  if (now >= next_clean_up_ && fleet.forget_old_changes()) {
    next_clean_up_ = now + kTimeBetweenCleanUps;
  }
}

void Follower::note(const Result<>& outcome) {
  std::unique_lock lock(mutex_);
  const bool was_well = std::exchange(trouble_, outcome ? "" : outcome.error().message).empty();
  const Duration grace = self_.grace;
  lock.unlock();
  if (outcome) {
    if (!was_well) report("the database is back");
    has_said_shut_ = false;
    return;
  }
  was_away_ = true;
  next_beat_ = {};
  roll_.forget();
  answer_waiters(nullptr);
  if (was_well) {
    report(fmt::format("known sandboxes go on for up to {}: {}", format_duration(grace),
                       outcome.error().message));
  }
  if (!parts_.gate.is_open() && !std::exchange(has_said_shut_, true)) {
    report("the grace is over, so traffic is stopped: " + outcome.error().message);
  }
}

}  // namespace exeat::gateway
