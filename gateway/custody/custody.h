#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "audit/keep/keeper.h"
#include "gateway/custody/body_store.h"
#include "gateway/custody/shipper.h"

namespace exeat::gateway {

// What becomes of records once they are written: upkeep of the segments, holds, bodies and sinks.
// Belongs to the control thread.
class Custody : Pinned {
 public:
  Custody(audit::Log& log, vault::Vault& vault) : log_(log), vault_(vault) {}

  audit::Holds& holds() { return holds_; }
  BodyStore& bodies() { return bodies_; }

  // The first starts the threads. Without `has_output`, a sink to standard output waits for a
  // gateway that has.
  void configure(const std::shared_ptr<const config::Snapshot>& config,
                 const std::shared_ptr<const tls::OriginTrust>& trust, bool has_output);

  // For shutting down: the first after the workers, the second after the log's last record.
  void stop_writing();
  void stop_shipping();

  std::vector<SinkStatus> status_of(const std::vector<config::Sink>& sinks) const;
  // Why the last upkeep failed; empty if it did not.
  std::string trouble() const;

 private:
  void keep_tending(const std::stop_token& stopping);
  Result<> tend(const config::AuditSettings& settings, const std::stop_token& stopping);

  audit::Log& log_;
  vault::Vault& vault_;
  audit::Holds holds_{log_};
  BodyStore bodies_{log_, vault_, holds_};
  audit::Keeper keeper_{log_, holds_};
  std::vector<std::unique_ptr<Shipper>> shippers_;

  mutable std::mutex mutex_;
  std::shared_ptr<const config::Snapshot> config_;
  std::string trouble_;
  std::jthread tender_;
};

}  // namespace exeat::gateway
