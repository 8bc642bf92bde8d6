#include "audit/log.h"

#include <utility>

#include "audit/ship/position.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/thread.h"

namespace exeat::audit {
namespace {

// Moves `text` on from the time `from` to `to`. Within a second that needs no allocation.
void advance_time(std::string& text, WallTime from, WallTime to) {
  const auto second = std::chrono::floor<std::chrono::seconds>(to);
  if (text.empty() || second != std::chrono::floor<std::chrono::seconds>(from)) {
    text = format_time(to);
  } else {
    text.replace(text.rfind('.') + 1, 3, fmt::format("{:03}", (to - second).count()));
  }
}

Batch checkpoint(Occasion occasion, bool adopts = false) {
  Batch batch;
  Record record = batch.add(kCheckpoint).text("occasion", name_of(occasion));
  if (adopts) record.flag("adopts", true);
  return batch;
}

}  // namespace

Result<std::unique_ptr<Log>> Log::open(const std::string& folder, Key key,
                                       const Settings& settings) {
  Resumption found = EXEAT_TRY(resume(folder, key));
  EXEAT_TRY(rewind_positions(folder, found.head));
  const Batch notes = std::move(found.notes);
  const bool has_other_key = key.signer && found.head.key != to_base64(key.signer->public_key());
  auto log = std::make_unique<Log>(folder, std::move(key.signer), settings, std::move(found));
  // A crash may have left the end in the kernel's hands alone.
  EXEAT_TRY(log->make_durable());
  EXEAT_TRY(log->append(notes));
  // From here on there is a signed head file, so one that is missing or unsigned was tampered with.
  if (has_other_key || !path_exists(head_path(folder))) EXEAT_TRY(log->sync());
  log->syncer_ = start_thread("exeat-sync", std::bind_front(&Log::keep_syncing, log.get()));
  return log;
}

Log::Log(std::string folder, std::shared_ptr<const Signer> signer, const Settings& settings,
         Resumption found)
    : folder_(std::move(folder)),
      gateway_(std::move(found.head.gateway)),
      signer_(std::move(signer)),
      open_segment_seq_(found.first_seq),
      segment_(std::move(found.segment)),
      segment_begun_(found.begun),
      last_(found.head.last),
      adopts_(found.adopts) {
  configure(settings);
}

Log::~Log() {
  if (!syncer_.joinable()) return;
  syncer_ = {};
  if (const Result<> closed = close(); !closed) report(closed.error().message);
}

void Log::configure(const Settings& settings) {
  const std::scoped_lock lock(mutex_);
  settings_ = settings;
  syncs_always_ = settings.syncs_always;
}

Result<> Log::append_without_waiting(const Batch& batch) {
  if (batch.empty()) return {};
  const std::scoped_lock lock(mutex_);
  return write(batch, false);
}

Result<> Log::append(const Batch& batch) {
  EXEAT_TRY(append_without_waiting(batch));
  return syncs_always() && !batch.empty() ? make_durable() : Result<>();
}

Result<> Log::append_signed(const Batch& batch) {
  {
    const std::scoped_lock lock(mutex_);
    EXEAT_TRY(write(batch, signer_ != nullptr));
  }
  return make_durable();
}

Result<> Log::write(const Batch& batch, bool is_signed) {
  if (Result<> ready = prepare_to_write(); !ready) return noting_health(std::move(ready));
  lines_.clear();
  Link last = last_;
  // Only now, so that a command which records nothing leaves the log as it was.
  if (signer_ && !is_open_) {
    last = EXEAT_TRY(add_lines(checkpoint(Occasion::kOpened, adopts_), true, last));
  }
  last = EXEAT_TRY(add_lines(batch, is_signed, last));
  EXEAT_TRY(noting_health(segment_.write(lines_.view())));
  last_ = last;
  is_open_ = true;
  adopts_ = false;
  if (!segment_begun_) segment_begun_ = now_;
  healthy_.store(true, std::memory_order_relaxed);
  return {};
}

Result<Link> Log::add_lines(const Batch& batch, bool is_signed, Link last) {
  for (size_t i = 0; i < batch.size(); ++i) {
    const size_t start = lines_.size();
    if (is_signed) {
      last = EXEAT_TRY(write_signed_line(lines_, last, gateway_, now_text_, batch[i], *signer_));
    } else {
      last = write_line(lines_, last, gateway_, now_text_, batch[i]);
    }
    if (lines_.size() - start > kMaxRecordBytes) {
      return fail("a '{}' record is too large for the audit log; the limit is {} bytes",
                  batch[i].type, kMaxRecordBytes);
    }
  }
  return last;
}

Result<> Log::write_checkpoint(Occasion occasion) {
  if (!signer_) return {};
  EXEAT_TRY(noting_health(write(checkpoint(occasion), true)));
  checkpoint_seq_ = last_.seq;
  checkpoint_time_ = Instant::clock::now();
  return {};
}

// Looking the file up costs as much as a record, so a busy log does it once a millisecond.
Result<> Log::prepare_to_write() {
  if (failed_sync_) return *failed_sync_;
  const WallTime now = wall_now();
  if (now == now_ && healthy()) return {};
  advance_time(now_text_, std::exchange(now_, now), now);
  return segment_.check();
}

Result<> Log::noting_health(Result<> outcome) {
  if (!outcome) healthy_.store(false, std::memory_order_relaxed);
  return outcome;
}

}  // namespace exeat::audit
