#include "gateway/custody/shipper.h"

#include <algorithm>

#include "audit/find/latest.h"
#include "audit/ship/position.h"
#include "base/diagnostics.h"
#include "base/thread.h"

namespace exeat::gateway {

namespace {

using Type = config::Sink::Type;

constexpr size_t kMostBytes = size_t{1} << 20U;
constexpr Duration kFirstPause{250};
constexpr Duration kLongestPause = std::chrono::seconds(15);

uint64_t seq_of(std::string_view line) {
  return audit::read_envelope(line).value_or(audit::Envelope()).seq;
}

}  // namespace

Shipper::Shipper(config::Sink sink, audit::Log& log, vault::Vault& vault)
    : sink_(std::move(sink)),
      log_(log),
      outlet_(sink_, vault),
      status_{sink_.name, sink_.type, audit::saved_position(log, sink_.name)} {}

Shipper::~Shipper() {
  thread_.request_stop();
  outlet_.close();
}

SinkStatus Shipper::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

void Shipper::configure(std::shared_ptr<const config::Snapshot> config,
                        std::shared_ptr<const tls::OriginTrust> trust) {
  outlet_.configure(std::move(config), std::move(trust));
  if (!thread_.joinable()) {
    thread_ = start_thread("exeat-sink", std::bind_front(&Shipper::run, this));
  }
}

void Shipper::hurry() {
  const std::scoped_lock lock(mutex_);
  hurries_ = true;
  changed_.notify_all();
}

void Shipper::wait_until_done(Instant deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [this] { return is_done_; });
}

void Shipper::run(const std::stop_token& stopping) {
  auto ship = &Shipper::ship_records;
  if (sink_.type == Type::kWitness) ship = &Shipper::ship_checkpoint;
  if (sink_.type == Type::kArchive) ship = &Shipper::ship_segment;

  Duration back_off = kFirstPause;
  std::unique_lock lock(mutex_);
  while (!is_done_) {
    const bool is_last_round = hurries_;
    lock.unlock();
    const Result<bool> has_more = (this->*ship)(stopping);
    if (stopping.stop_requested()) return;
    note(has_more);
    const Duration pause = has_more ? sink_.every : std::max(back_off, outlet_.take_retry_after());
    back_off = has_more ? kFirstPause : std::min(2 * back_off, kLongestPause);
    lock.lock();
    if (has_more && *has_more) continue;
    is_done_ = is_last_round;
    changed_.wait_for(lock, stopping, pause, [this] { return hurries_; });
    if (stopping.stop_requested()) return;
  }
  changed_.notify_all();
}

Result<> Shipper::fill_batch() {
  if (!feed_) feed_.emplace(log_.folder(), status().position);
  const uint64_t last = log_.synced_seq();
  for (size_t bytes = 0; batch_.size() < kMostRecords && bytes < kMostBytes;) {
    const Result<std::optional<audit::Feed::Record>> record = feed_->next(last);
    if (!record) {
      // What stands before the damage is delivered first, and then it is met again.
      feed_.reset();
      return batch_.empty() ? record.error() : Result<>();
    }
    if (!record->has_value()) break;
    bytes += batch_.emplace_back(record->value().line).size();
  }
  return {};
}

Result<bool> Shipper::ship_records(const std::stop_token& stopping) {
  if (batch_.empty()) EXEAT_TRY(fill_batch());
  if (batch_.empty()) return false;
  const size_t count = std::min(batch_.size(), most_at_once_);
  const Result<uint64_t> rejected = outlet_.deliver(std::span(batch_).first(count), stopping);
  // The receiver may have a limit on size, and its answer need not say so.
  most_at_once_ = rejected ? std::min(most_at_once_ + (most_at_once_ / 8) + 1, kMostRecords)
                           : std::max<size_t>(count / 2, 1);
  if (!rejected) return rejected.error();
  const uint64_t last = seq_of(batch_[count - 1]);
  if (*rejected > 0) {
    report(fmt::format(
        "the audit sink {} has refused {} of records {} to {} for good; see the receiver's own log",
        sink_.name, *rejected, seq_of(batch_.front()), last));
    const std::scoped_lock lock(mutex_);
    status_.rejected += *rejected;
  }
  batch_.erase(batch_.begin(), batch_.begin() + static_cast<ptrdiff_t>(count));
  advance_to(last);
  return !batch_.empty() || last < log_.synced_seq();
}

// The newest vouches for all before it.
Result<bool> Shipper::ship_checkpoint(const std::stop_token& stopping) {
  const audit::Window window{
      .after = status().position, .before = log_.synced_seq() + 1, .limit = 1};
  if (window.after + 1 == window.before) return false;
  const audit::Query query{.types = {std::string(audit::kCheckpoint)}, .parses_itself = true};
  const audit::Page page = EXEAT_TRY(audit::latest(log_.folder(), query, window, stopping));
  if (page.lines.empty()) return false;
  EXEAT_TRY(outlet_.deliver(page.lines, stopping));
  advance_to(seq_of(page.lines.front()));
  return false;
}

Result<bool> Shipper::ship_segment(const std::stop_token& stopping) {
  const uint64_t position = status().position;
  if (position + 1 >= log_.open_segment_seq()) return false;
  const std::vector<audit::Segment> segments =
      EXEAT_TRY(audit::list_folder(log_.folder())).segments;
  // The first of which some part has not gone.
  for (size_t i = 0; i + 1 < segments.size(); ++i) {
    const uint64_t last = segments[i + 1].first_seq - 1;
    if (last <= position) continue;
    if (sink_.waits_for_compression && !segments[i].path.ends_with(audit::kPackedSuffix)) break;
    EXEAT_TRY(outlet_.deliver(segments[i], log_.gateway(), stopping));
    advance_to(last);
    return true;
  }
  return false;
}

// If it cannot be saved, the worst is that a restart delivers these again.
void Shipper::advance_to(uint64_t seq) {
  static_cast<void>(audit::save_position(log_, sink_.name, seq));
  const std::scoped_lock lock(mutex_);
  status_.position = seq;
}

void Shipper::note(const Result<bool>& outcome) {
  const std::string trouble = outcome ? "" : outcome.error().message;
  std::unique_lock lock(mutex_);
  if (!outcome) ++status_.failures;
  if (std::exchange(status_.trouble, trouble) == trouble) return;
  lock.unlock();
  report(outcome ? fmt::format("the audit sink {} delivers again", sink_.name)
                 : fmt::format("the audit sink {} is behind, and goes on trying: {}", sink_.name,
                               trouble));
}

}  // namespace exeat::gateway
