#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "audit/log.h"
#include "gateway/exchange/denial_budget.h"
#include "gateway/identity/sandbox.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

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
  Recorder(EventLoop& loop, audit::Log& log, std::function<void()> on_unavailable);
  ~Recorder();

  // Begins a record about `sandbox`, which may be null.
  audit::Record add(std::string_view type, const Sandbox* sandbox);
  // Nothing if the sandbox is past its rate of denials; it is then counted in a summary.
  std::optional<audit::Record> add_denial(std::string_view type, const Sandbox* sandbox);
  // Says, in this turn, whether what has been added is in the log.
  void notify(Waiter& waiter);
  bool syncs_always() const { return log_.syncs_always(); }
  // Says, in a later turn, whether all that is in the log is on disk too.
  void when_synced(std::function<void(bool synced)> reply);

  // Writes all that is held back.
  void settle();

 private:
  // The log's thread may answer after the loop has gone.
  struct ReturnAddress {
    std::mutex mutex;
    EventLoop* loop = nullptr;
  };

  void commit();
  Result<> write();
  void keep_for_later();

  audit::Log& log_;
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
