#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "audit/feed.h"
#include "audit/log.h"
#include "gateway/custody/outlet.h"

namespace exeat::gateway {

struct SinkStatus {
  std::string name;
  config::Sink::Type type{};
  // The last record that it has delivered.
  uint64_t position = 0;
  // Since the gateway started: deliveries that failed, and records that the receiver refused for
  // good.
  uint64_t failures = 0;
  uint64_t rejected = 0;
  // Why the last delivery failed; empty if it did not.
  std::string trouble;
};

// Moves one sink along the log, on a thread of its own. It only reads what is on disk, so the
// gateway never waits for it, and holds nothing in memory that a crash could lose.
class Shipper : Pinned {
 public:
  Shipper(config::Sink sink, audit::Log& log, vault::Vault& vault);
  ~Shipper();

  const config::Sink& sink() const { return sink_; }
  SinkStatus status() const;

  // The first starts it.
  void configure(std::shared_ptr<const config::Snapshot> config,
                 std::shared_ptr<const tls::OriginTrust> trust);

  // Has it deliver what is left and end, without pausing.
  void hurry();
  void wait_until_done(Instant deadline);

 private:
  static constexpr size_t kMostRecords = 2000;

  void run(const std::stop_token& stopping);
  // Each makes at most one delivery, and says whether there may be more to deliver at once.
  Result<bool> ship_records(const std::stop_token& stopping);
  Result<bool> ship_checkpoint(const std::stop_token& stopping);
  Result<bool> ship_segment(const std::stop_token& stopping);
  Result<> fill_batch();
  void advance_to(uint64_t seq);
  void note(const Result<bool>& outcome);

  const config::Sink sink_;
  audit::Log& log_;
  Outlet outlet_;

  // Used only on the thread.
  std::optional<audit::Feed> feed_;
  std::vector<std::string> batch_;
  size_t most_at_once_ = kMostRecords;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  SinkStatus status_;
  bool hurries_ = false;
  bool is_done_ = false;

  std::jthread thread_;
};

}  // namespace exeat::gateway
