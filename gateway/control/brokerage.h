#pragma once

#include <memory>
#include <mutex>

#include "audit/log.h"
#include "config/snapshot.h"
#include "gateway/control/issuers.h"
#include "gateway/control/workers.h"
#include "gateway/fleet/seat.h"
#include "gateway/origin/loop_courier.h"
#include "vault/broker/broker.h"

namespace exeat::gateway {

// The broker, and all that it works with: the network, the log and the workers. The workers must
// stop after stop() and before this goes.
class Brokerage : Pinned {
 public:
  Brokerage(vault::Vault& vault, const Seat& seat, audit::Log& log, Workers& workers);

  vault::Broker& broker() { return broker_; }
  Issuers& issuers() { return issuers_; }

  // Before the workers get this config.
  void configure(const std::shared_ptr<const config::Snapshot>& config,
                 std::shared_ptr<const tls::OriginTrust> trust);
  void stop();

 private:
  Result<> record(const vault::Broker::Event& event);
  std::string mask(std::string_view text, std::span<const Secret* const> secrets);

  audit::Log& log_;
  std::mutex mutex_;
  std::shared_ptr<const inspect::Detectors> detectors_;
  LoopCourier courier_;
  vault::Broker broker_;
  Issuers issuers_{broker_};
};

}  // namespace exeat::gateway
