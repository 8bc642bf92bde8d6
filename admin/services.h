#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admin/link.h"
#include "config/snapshot.h"
#include "gateway/gateway.h"
#include "gateway/net/acceptor.h"
#include "tls/leaf_cache.h"

namespace exeat::admin {

// A listener on loopback, and the keys to it, for as long as one `exeat console` runs.
class Console : Pinned {
 public:
  explicit Console(std::function<void()> on_closed) : on_closed_(std::move(on_closed)) {}
  ~Console() { on_closed_(); }

  // The fragment is sent to no server, and stands in no Referer.
  std::string url(std::string_view name, std::string_view key) const {
    return fmt::format("http://{}/#{}={}", address.to_string(), name, key);
  }

  SocketAddress address;
  std::string actor;
  std::string token = gateway::random_api_token();
  // For a browser's command line, which others can read. It buys the token once, and is then empty.
  std::string code = gateway::random_api_token();
  std::unique_ptr<gateway::Acceptor> acceptor;

 private:
  std::function<void()> on_closed_;
};

// What a connection came through. The socket has no mode.
struct Entrance {
  std::optional<config::Service::Mode> mode;
  // Empty for the socket. It expires when the listener closes.
  std::weak_ptr<const void> listener;
  std::weak_ptr<Console> console;
  // For kApi.
  std::unique_ptr<tls::Session> session;
  Link::Certifier certifier;
};

// The TCP listeners of the control API, the metrics and consoles.
class Services : Pinned {
 public:
  using Accept = std::function<void(UniqueFd socket, Entrance entrance)>;

  Services(gateway::EventLoop& loop, gateway::Gateway& gateway, Accept accept)
      : loop_(loop), gateway_(gateway), accept_(std::move(accept)) {}

  // As Gateway::Preparer. A listener that stays is open throughout.
  Result<std::function<void()>> prepare(const config::Snapshot& config);
  // On any free port if `port` is 0. It must not outlive this.
  Result<std::shared_ptr<Console>> open_console(uint16_t port, const std::string& actor);

 private:
  struct Listener {
    config::Service::Mode mode{};
    // Null if the gateway's CA signs.
    std::shared_ptr<const tls::Leaf> leaf;
    UniqueFd socket;
    std::unique_ptr<gateway::Acceptor> acceptor;
  };
  using Listeners = std::map<SocketAddress, std::shared_ptr<Listener>>;

  void accept(UniqueFd socket, const std::shared_ptr<Listener>& listener);
  Result<std::shared_ptr<const tls::Leaf>> sign(const Host& host);

  gateway::EventLoop& loop_;
  gateway::Gateway& gateway_;
  Accept accept_;
  std::unique_ptr<tls::Interceptor> tls_;
  // A browser that has been told to accept a certificate must meet the same one again.
  tls::LeafCache leaves_{64};
  std::shared_ptr<const tls::CertificateAuthority> signer_;
  Listeners listeners_;
  std::vector<SocketAddress> consoles_;
};

}  // namespace exeat::admin
