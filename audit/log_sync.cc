// The steps that wait for the disk, and the thread that takes them.

#include <utility>

#include "audit/log.h"
#include "base/diagnostics.h"

namespace exeat::audit {

namespace {

constexpr Duration kSyncInterval{500};
// So every other sync signs.
constexpr Duration kCheckpointPause{750};

}  // namespace

void Log::when_synced(std::function<void(bool)> reply) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(reply));
  waiting_changed_.notify_one();
}

void Log::keep_syncing(const std::stop_token& stopping) {
  std::string reported;
  Instant next_round = Instant::clock::now() + kSyncInterval;
  while (!stopping.stop_requested()) {
    std::unique_lock lock(mutex_);
    waiting_changed_.wait_until(lock, stopping, next_round, [this] { return !waiting_.empty(); });
    const auto replies = std::exchange(waiting_, {});
    lock.unlock();
    if (!replies.empty()) {
      const bool synced = make_durable().ok();
      for (const auto& reply : replies) reply(synced);
    }
    if (Instant::clock::now() < next_round) continue;

    next_round = Instant::clock::now() + kSyncInterval;
    const Result<> synced = sync();
    const std::string trouble = synced ? "" : synced.error().message;
    if (!synced && trouble != reported) report(trouble);
    reported = trouble;
  }
}

Result<> Log::make_durable() {
  const std::scoped_lock lock(sync_mutex_);
  return sync_segment();
}

Result<> Log::sync() {
  const std::scoped_lock lock(sync_mutex_);
  return settle(Occasion::kInterval);
}

Result<> Log::close() {
  const std::scoped_lock lock(sync_mutex_);
  return settle(Occasion::kClosed);
}

// A step that a full disk fails does not keep what has been written from being synced.
Result<> Log::settle(Occasion occasion) {
  const Result<> sealed = seal_if_full();
  const Result<> was_signed = sign_if_due(occasion);
  EXEAT_TRY(sync_segment());
  if (head_is_stale_) {
    EXEAT_TRY(write_head(folder_, {.gateway = gateway_, .last = synced_}, signer_.get()));
  }
  head_is_stale_ = false;
  return sealed ? was_signed : sealed;
}

Result<> Log::sign_if_due(Occasion occasion) {
  const std::scoped_lock lock(mutex_);
  const bool is_due =
      last_.seq != checkpoint_seq_ && Instant::clock::now() >= checkpoint_time_ + kCheckpointPause;
  if (!is_open_ || (occasion == Occasion::kInterval && !is_due)) return {};
  EXEAT_TRY(write_checkpoint(occasion));
  is_open_ = occasion != Occasion::kClosed;
  return {};
}

// Appends go on while the disk works.
Result<> Log::sync_segment() {
  std::unique_lock lock(mutex_);
  if (failed_sync_) return *failed_sync_;
  EXEAT_TRY(noting_health(segment_.check()));
  if (last_ == synced_) return {};
  const Link written = last_;
  lock.unlock();
  const Result<> synced = segment_.sync();
  lock.lock();
  return noting_sync(synced, written);
}

Result<> Log::noting_sync(const Result<>& outcome, const Link& written) {
  if (outcome) {
    synced_ = written;
    synced_seq_ = written.seq;
    head_is_stale_ = true;
  } else {
    failed_sync_ = outcome.error();
  }
  return noting_health(outcome);
}

// A segment is whole on disk before the next exists, or a power cut could leave a gap between them.
// Appends wait only for what they wrote during the sync just before.
Result<> Log::seal_if_full() {
  std::unique_lock lock(mutex_);
  const bool is_old = segment_begun_ && *segment_begun_ + settings_.segment_age <= wall_now();
  if (!is_open_ || (segment_.size() < settings_.segment_bytes && !is_old)) return {};
  lock.unlock();
  EXEAT_TRY(sync_segment());
  lock.lock();
  EXEAT_TRY(noting_health(segment_.check()));
  EXEAT_TRY(write_checkpoint(Occasion::kSealed));
  EXEAT_TRY(noting_sync(segment_.sync(), last_));
  segment_ = EXEAT_TRY(SegmentWriter::open(segment_at(folder_, last_.seq + 1)));
  segment_begun_.reset();
  open_segment_seq_ = last_.seq + 1;
  return sync_folder(folder_);
}

}  // namespace exeat::audit
