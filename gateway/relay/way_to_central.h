#pragma once

#include <memory>

#include "gateway/origin/route.h"

namespace exeat::gateway {

// How a launcher reaches the central gateways under one config: as a gateway reaches a provider, so
// `origins` governs it. Immutable, but `network` belongs to its loop.
struct WayToCentral {
  static Result<std::shared_ptr<const WayToCentral>> open(
      EventLoop& loop, std::shared_ptr<const config::Snapshot> config);

  const config::Central& central() const { return network->config->central.value(); }
  static Route route_to(const Url& url);
  // Null for plain HTTP. Any thread may call.
  Result<std::unique_ptr<tls::Session>> session_for(const Url& url) const;

  std::shared_ptr<Network> network;
  // May be null.
  std::shared_ptr<const tls::ClientIdentity> identity;
};

}  // namespace exeat::gateway
