#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "audit/batch.h"
#include "gateway/exchange/denial_budget.h"
#include "gateway/identity/sandbox.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

// The audit log, as one worker sees it.
class Journal : Pinned {
 public:
  virtual ~Journal() = default;

  // As Log::append_without_waiting. An empty batch fails while the log is not healthy.
  virtual Result<> append(const audit::Batch& batch) = 0;
  // As Log's. It replies on any thread.
  virtual void when_synced(std::function<void(bool synced)> reply) = 0;
};

// Gathers one worker's audit records, and writes them once a turn, before anything is sent.
class Recorder : Pinned {
 public:
  class Waiter {
   public:
    virtual void on_recorded(bool written) = 0;

   protected:
    ~Waiter() = default;
  };

  // `on_unavailable` is called for as long as the log cannot be written, at least once a second.
  Recorder(EventLoop& loop, Journal& journal, std::function<void()> on_unavailable);
  ~Recorder();

  // Begins a record about `sandbox`, which may be null.
  audit::Record add(std::string_view type, const Sandbox* sandbox);
  // Nothing if the sandbox is past its rate of denials; it is then counted in a summary.
  std::optional<audit::Record> add_denial(std::string_view type, const Sandbox* sandbox);
  // Says, in this turn, whether what has been added is in the log.
  void notify(Waiter& waiter);
  // Says, in a later turn, whether all that is in the log is on disk too.
  void when_synced(std::function<void(bool synced)> reply);

  // Writes all that is held back.
  void settle();

 private:
  // The journal may answer after the loop has gone.
  struct ReturnAddress {
    std::mutex mutex;
    EventLoop* loop = nullptr;
  };

  void commit();
  Result<> write();
  void keep_for_later();

  Journal& journal_;
  std::shared_ptr<ReturnAddress> return_address_ = std::make_shared<ReturnAddress>();
  std::function<void()> on_unavailable_;
  audit::Batch batch_;
  // Records that could not be written yet, and the bytes of those that there was no room to keep.
  audit::Batch owed_;
  int64_t lost_bytes_ = 0;
  std::vector<Waiter*> waiters_;
  DenialBudget denials_;
  Deferred commit_;
  Timer tick_;
  bool failing_ = false;
};

}  // namespace exeat::gateway
