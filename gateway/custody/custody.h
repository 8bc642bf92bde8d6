#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "audit/fleet/copier.h"
#include "audit/keep/keeper.h"
#include "gateway/custody/body_store.h"
#include "gateway/custody/shipper.h"
#include "gateway/fleet/seat.h"

namespace exeat::gateway {

// What becomes of records once they are written: upkeep of the segments, holds, bodies, sinks and
// the fleet's copy. Belongs to the control thread.
class Custody : Pinned {
 public:
  Custody(audit::Log& log, vault::Vault& vault, const Seat& seat);

  audit::Holds& holds() { return holds_; }
  BodyStore& bodies() { return bodies_; }

  // The first starts the threads. Without `has_output`, a sink to standard output waits for a
  // gateway that has.
  void configure(const std::shared_ptr<const config::Snapshot>& config,
                 const std::shared_ptr<const tls::OriginTrust>& trust, bool has_output);

  // For shutting down: the first after the workers, the others after the log's last record.
  void stop_writing();
  Result<> copy_the_rest() { return copier_.value().copy(); }
  void stop_shipping();

  std::vector<SinkStatus> status_of(const std::vector<config::Sink>& sinks) const;
  // Why the last upkeep or copy failed; empty if it did not.
  std::string trouble() const;

 private:
  void keep_copying(const std::stop_token& stopping);
  void keep_tending(const std::stop_token& stopping);
  Result<> tend(const config::AuditSettings& settings, const std::stop_token& stopping);

  audit::Log& log_;
  vault::Vault& vault_;
  audit::Holds holds_;
  BodyStore bodies_;
  std::optional<audit::Copier> copier_;
  audit::Keeper keeper_{log_, holds_};
  std::vector<std::unique_ptr<Shipper>> shippers_;

  mutable std::mutex mutex_;
  std::shared_ptr<const config::Snapshot> config_;
  std::string trouble_;
  std::string trouble_with_copy_;
  std::jthread tender_;
  std::jthread copying_;
};

}  // namespace exeat::gateway
