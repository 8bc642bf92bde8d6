#include "gateway/custody/custody.h"

#include <algorithm>

#include "audit/ship/position.h"
#include "base/diagnostics.h"
#include "base/errands.h"
#include "base/thread.h"

namespace exeat::gateway {

namespace {

using namespace std::chrono_literals;
using Type = config::Sink::Type;

constexpr Duration kTick = 250ms;
constexpr Duration kTimeToDeliverTheRest = 5s;

// Often enough that nothing is much later than it was set to be.
Duration pause_between_rounds(const config::AuditSettings& settings) {
  Duration pause = 1min;
  for (const std::optional<Duration>& wait :
       {settings.log.compress_after, settings.log.retention, settings.body_retention}) {
    if (wait && *wait > 0s) pause = std::min(pause, *wait / 4);
  }
  return pause;
}

}  // namespace

Custody::Custody(audit::Log& log, vault::Vault& vault, const Seat& seat)
    : log_(log), vault_(vault), holds_(log, seat.fleet), bodies_(log, vault, holds_, seat.id) {
  if (seat.fleet != nullptr) copier_.emplace(log, *seat.fleet);
}

void Custody::configure(const std::shared_ptr<const config::Snapshot>& config,
                        const std::shared_ptr<const tls::OriginTrust>& trust, bool has_output) {
  const std::vector<config::Sink>& sinks = config->audit.sinks;
  std::erase_if(shippers_, [&](const auto& shipper) {
    return std::ranges::count(sinks, shipper->sink()) == 0;
  });
  for (const config::Sink& sink : sinks) {
    const bool is_there = std::ranges::any_of(
        shippers_, [&](const auto& shipper) { return shipper->sink() == sink; });
    if (!is_there && (has_output || sink.type != Type::kStdout)) {
      shippers_.push_back(std::make_unique<Shipper>(sink, log_, vault_));
    }
  }
  for (const std::unique_ptr<Shipper>& shipper : shippers_) shipper->configure(config, trust);

  log_.configure(config->audit.log);
  const std::scoped_lock lock(mutex_);
  if (std::exchange(config_, config)) return;
  tender_ = start_thread("exeat-keeper", std::bind_front(&Custody::keep_tending, this));
  if (copier_) {
    copying_ = start_thread("exeat-copier", std::bind_front(&Custody::keep_copying, this));
  }
}

void Custody::stop_writing() {
  tender_ = {};
  copying_ = {};
}

void Custody::stop_shipping() {
  const Instant deadline = Instant::clock::now() + kTimeToDeliverTheRest;
  for (const std::unique_ptr<Shipper>& shipper : shippers_) shipper->hurry();
  for (const std::unique_ptr<Shipper>& shipper : shippers_) shipper->wait_until_done(deadline);
  shippers_.clear();
}

std::vector<SinkStatus> Custody::status_of(const std::vector<config::Sink>& sinks) const {
  std::vector<SinkStatus> all;
  for (const config::Sink& sink : sinks) {
    const auto running = std::ranges::find_if(
        shippers_, [&](const auto& shipper) { return shipper->sink() == sink; });
    all.push_back(running != shippers_.end()
                      ? (*running)->status()
                      : SinkStatus{sink.name, sink.type, audit::saved_position(log_, sink.name)});
  }
  return all;
}

std::string Custody::trouble() const {
  const std::scoped_lock lock(mutex_);
  return trouble_.empty() ? trouble_with_copy_ : trouble_;
}

void Custody::keep_copying(const std::stop_token& stopping) {
  audit::Copier& copier = copier_.value();
  Instant next_expiry;
  while (pause_for(kTick, stopping)) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const config::Snapshot> config = config_;
    const bool is_due = copier.position() != log_.synced_seq() || !trouble_with_copy_.empty();
    lock.unlock();
    Result<> copied = is_due ? copier.copy(stopping) : Result<>();
    const std::optional<Duration>& retention = config->audit.log.retention;
    if (copied && retention && Instant::clock::now() >= next_expiry) {
      next_expiry = Instant::clock::now() + pause_between_rounds(config->audit);
      copied = copier.follow_expiry();
      if (copied) copied = copier.expire_the_gone(wall_now() - *retention, holds_);
    }
    const std::string trouble =
        copied ? "" : "the fleet's copy is behind: " + copied.error().message;
    lock.lock();
    if (std::exchange(trouble_with_copy_, trouble).empty() && !copied) report(trouble);
  }
}

void Custody::keep_tending(const std::stop_token& stopping) {
  std::shared_ptr<const config::Snapshot> config;
  uint64_t open_segment = 0;
  Instant next_round;
  while (pause_for(kTick, stopping)) {
    std::unique_lock lock(mutex_);
    const bool has_news = config != config_ || open_segment != log_.open_segment_seq();
    if (!has_news && Instant::clock::now() < next_round) continue;
    config = config_;
    open_segment = log_.open_segment_seq();
    lock.unlock();

    const Result<> tended = tend(config->audit, stopping);
    next_round = Instant::clock::now() + pause_between_rounds(config->audit);
    const std::string trouble = tended ? "" : tended.error().message;
    lock.lock();
    if (std::exchange(trouble_, trouble) != trouble && !tended) report(trouble);
  }
}

Result<> Custody::tend(const config::AuditSettings& settings, const std::stop_token& stopping) {
  uint64_t shipped = copier_ ? copier_->position() : UINT64_MAX;
  for (const config::Sink& sink : settings.sinks) {
    if (sink.type != Type::kWitness) {
      shipped = std::min(shipped, audit::saved_position(log_, sink.name));
    }
  }
  const WallTime now = wall_now();
  Result<> of_bodies =
      settings.body_retention ? bodies_.expire(now - *settings.body_retention) : Result<>();
  // Only the records say whose a body is, so they wait for the end of its day too.
  audit::Settings of_log = settings.log;
  if (const std::optional<WallTime> day = bodies_.oldest_day(); day && of_log.retention) {
    of_log.retention = std::max(*of_log.retention, now - *day);
  }
  EXEAT_TRY(keeper_.tend(of_log, shipped, now, stopping));
  return of_bodies;
}

}  // namespace exeat::gateway
