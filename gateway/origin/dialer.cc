#include "gateway/origin/dialer.h"

namespace exeat::gateway {
namespace {

// Behind a proxy, DNS often has no answer for the names outside.
constexpr std::chrono::seconds kLookupTimeBeforeProxy{2};

}  // namespace

Dialer::Dialer(Network& network, const Route& route, Reply reply)
    : network_(network),
      route_(route),
      reply_(std::move(reply)),
      start_(network.loop, EventLoop::Phase::kSend, [this] { begin(); }),
      patience_(network.loop, [this] { ask_proxy(); }),
      race_(network.loop) {
  const std::optional<config::OutboundProxy>& proxy = network.config->origins.proxy;
  if (proxy && !route.skips_proxy && proxy->carries(route.authority.host)) proxy_ = &*proxy;
  start_.schedule();
}

void Dialer::begin() {
  if (proxy_ != nullptr) {
    if (!proxy_->check_addresses && !route_.authority.host.is_address()) return ask_proxy();
    patience_.start(kLookupTimeBeforeProxy);
  }
  find_addresses(network_, route_, [handle = handles_.handle()](const Addresses& addresses) {
    if (Dialer* const dialer = handle.get()) dialer->on_addresses(addresses);
  });
}

void Dialer::on_addresses(const Addresses& addresses) {
  if (proxy_ != nullptr && (addresses || !addresses.error().is_decision())) return ask_proxy();
  if (!addresses) return finish(addresses.error());
  race_.start(*addresses, [this](Result<UniqueFd> socket) {
    if (socket) return finish(std::move(*socket));
    finish(
        Denial{Reason::kOriginUnreachable,
               fmt::format("failed: cannot connect to the origin ({}).", socket.error().message)});
  });
}

void Dialer::ask_proxy() {
  patience_.stop();
  handles_.invalidate();
  proxy_dialer_ = std::make_unique<ProxyDialer>(
      network_, *proxy_, route_,
      [this](Result<UniqueFd, Denial> socket) { finish(std::move(socket)); });
}

void Dialer::finish(Result<UniqueFd, Denial> outcome) {
  patience_.stop();
  const Reply reply = std::move(reply_);
  reply(std::move(outcome));
}

}  // namespace exeat::gateway
