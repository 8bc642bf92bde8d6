#pragma once

#include <memory>

#include "base/host.h"
#include "base/http_message.h"
#include "base/key_holder.h"
#include "config/snapshot.h"
#include "gateway/identity/sandbox.h"
#include "gateway/net/resolver.h"
#include "gateway/net/share.h"
#include "tls/client_identity.h"
#include "tls/origin_trust.h"

namespace exeat::gateway {

// The whole identity of a connection to an origin. Two requests share one only if all of it is
// equal.
struct Route {
  enum class Protocol : uint8_t {
    kHttp,    // Whichever version the origin prefers.
    kHttp1,   // For an upgrade.
    kHttp2,   // Without TLS, for a client that knows that the origin speaks it.
    kTunnel,  // The client's own bytes, with no TLS of ours whatever the scheme.
  };

  std::shared_ptr<const Sandbox> sandbox;
  Scheme scheme = Scheme::kHttps;
  Authority authority;
  bool private_addresses = false;
  Protocol protocol = Protocol::kHttp;
  // Null unless a client certificate is to be shown.
  std::shared_ptr<const tls::ClientIdentity> identity;
  // Only for calls of our own: to this machine, and to the cloud's metadata server.
  bool skips_proxy = false;
  bool opens_metadata = false;
  // The sandbox's. Null for those calls.
  std::shared_ptr<Share> share;
};

// How one worker reaches origins under one config.
struct Network : Pinned {
  // Gives the secret that `origins.proxy` names, on any thread.
  using Password = std::function<void(const std::string& secret, KeyHolder::Reply<SecretVersions>)>;

  Network(EventLoop& worker_loop, Password password,
          std::shared_ptr<const config::Snapshot> snapshot,
          std::shared_ptr<const tls::OriginTrust> origin_trust, Resolver::HostsFile hosts_file = {})
      : loop(worker_loop),
        proxy_password(std::move(password)),
        config(std::move(snapshot)),
        trust(std::move(origin_trust)),
        resolver(loop, config->origins.resolvers, std::move(hosts_file)) {}

  EventLoop& loop;
  Password proxy_password;
  std::shared_ptr<const config::Snapshot> config;
  std::shared_ptr<const tls::OriginTrust> trust;
  Resolver resolver;
};

}  // namespace exeat::gateway
