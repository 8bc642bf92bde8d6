#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "audit/batch.h"
#include "audit/resume.h"
#include "audit/settings.h"
#include "audit/signature.h"
#include "base/clock.h"
#include "base/pinned.h"
#include "base/result.h"

namespace exeat::audit {

// The writing end of the chain. The caller holds the home's lock. Any thread may call.
class Log : Pinned {
 public:
  // Continues the chain in `folder`, under the gateway id that it has; or starts one.
  static Result<std::unique_ptr<Log>> open(const std::string& folder, Key key,
                                           const Settings& settings = {});

  // For open(), which has found where the chain ends.
  Log(std::string folder, std::shared_ptr<const Signer> signer, const Settings& settings,
      Resumption found);
  ~Log();

  void configure(const Settings& settings);

  // Gives each record `v`, `gateway`, `seq`, `time` and `prev`, and hands them to the kernel in one
  // write, so they survive the death of this process. On failure none of them is in the log, and a
  // later call may succeed. Syncing to disk follows within a second, on another thread.
  Result<> append_without_waiting(const Batch& batch);
  // The same, but if syncs_always() it returns only when they are on disk.
  Result<> append(const Batch& batch);
  // For records that must count even if no checkpoint follows. Returns when they are on disk.
  Result<> append_signed(const Batch& batch);

  bool syncs_always() const { return syncs_always_.load(std::memory_order_relaxed); }
  // Says, from the log's own thread, when all that has been appended is on disk, or cannot be.
  void when_synced(std::function<void(bool synced)> reply);

  // Does now what that thread does: signs, syncs, seals a full segment, and moves the head file up.
  Result<> sync();
  // The same, with the checkpoint that tells a stop from a crash. A later append opens it again.
  Result<> close();

  // False from a failed write or sync until the next append that succeeds. Takes no lock.
  // No append succeeds after a failed sync: the kernel may have dropped earlier records, and would
  // not say so twice.
  bool healthy() const { return healthy_.load(std::memory_order_relaxed) && writers_behind_ == 0; }
  // For a writer that keeps what it could not write. A nearly full disk may take a small record and
  // not its batch, so the log is not healthy until it has caught up.
  void note_writer_behind(bool is_behind) { writers_behind_ += is_behind ? 1 : -1; }

  const std::string& folder() const { return folder_; }
  const std::string& gateway() const { return gateway_; }
  // No failure takes back a record up to this one.
  uint64_t synced_seq() const { return synced_seq_; }
  // Every segment that begins before this record is sealed.
  uint64_t open_segment_seq() const { return open_segment_seq_; }

 private:
  // log.cc. These need `mutex_`.
  Result<> write(const Batch& batch, bool is_signed);
  Result<Link> add_lines(const Batch& batch, bool is_signed, Link last);
  Result<> write_checkpoint(Occasion occasion);
  Result<> prepare_to_write();
  Result<> noting_health(Result<> outcome);

  // log_sync.cc. All but the first two need `sync_mutex_`.
  void keep_syncing(const std::stop_token& stopping);
  Result<> make_durable();
  Result<> settle(Occasion occasion);
  Result<> sign_if_due(Occasion occasion);
  Result<> sync_segment();
  Result<> seal_if_full();
  Result<> noting_sync(const Result<>& outcome, const Link& written);

  const std::string folder_;
  const std::string gateway_;
  const std::shared_ptr<const Signer> signer_;
  std::atomic<bool> healthy_ = true;
  std::atomic<int> writers_behind_ = 0;
  std::atomic<bool> syncs_always_ = false;
  std::atomic<uint64_t> synced_seq_ = 0;
  std::atomic<uint64_t> open_segment_seq_;

  // Held through a sync, and taken before `mutex_`. Replacing `segment_` needs both.
  std::mutex sync_mutex_;
  Link synced_;
  bool head_is_stale_ = true;

  std::mutex mutex_;
  Settings settings_;
  SegmentWriter segment_;
  std::optional<WallTime> segment_begun_;
  Link last_;
  // Whether a record has been written since the start, or since close().
  bool is_open_ = false;
  bool adopts_;
  uint64_t checkpoint_seq_ = 0;
  Instant checkpoint_time_;
  TextBuffer lines_;
  WallTime now_;
  std::string now_text_;
  std::optional<Error> failed_sync_;
  std::vector<std::function<void(bool)>> waiting_;
  std::condition_variable_any waiting_changed_;

  std::jthread syncer_;
};

}  // namespace exeat::audit
