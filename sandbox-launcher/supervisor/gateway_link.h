#pragma once

#include <optional>

#include "base/clock.h"
#include "base/pinned.h"
#include "base/result.h"
#include "sandbox-launcher/channel/poller.h"
#include "sandbox-launcher/host/network.h"
#include "sandbox-launcher/supervisor/gateway.h"

namespace exeat::launcher {

// Keeps a sandbox's sockets in the hands of the gateway. While there is none it turns the guest
// away itself, so that programs fail at once instead of hanging.
class GatewayLink : Pinned {
 public:
  enum class Change : uint8_t { kNone, kLost, kRegained };

  // Both must outlive the link.
  GatewayLink(Gateway& gateway, const Network& network, std::string id)
      : gateway_(gateway), network_(network), id_(std::move(id)) {}

  Result<> attach();
  // It never attaches again.
  void give_up() { has_given_up_ = true; }

  void watch(Poller& poller) const;
  Change handle(const Poller& poller);

 private:
  Gateway& gateway_;
  const Network& network_;
  std::string id_;
  std::optional<int> lease_;
  Instant next_attempt_;
  bool has_given_up_ = false;
};

}  // namespace exeat::launcher
