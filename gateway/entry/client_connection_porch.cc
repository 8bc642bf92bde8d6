// What may come before the sandbox itself speaks: a balancer's header, and TLS to the listener.
#include <algorithm>

#include "gateway/entry/client_connection.h"
#include "gateway/entry/proxy_header.h"
#include "gateway/net/socket.h"

namespace exeat::gateway {

void ClientConnection::arrive() {
  const auto is_balancer = [this] {
    const std::optional<IpAddress> peer = source();
    return !peer || std::ranges::any_of(door_->balancers,
                                        [&](const IpRange& range) { return range.holds(*peer); });
  };
  if (!door_->balancers.empty() && is_balancer()) {
    lobby_->porch = Porch::kHeader;
  } else if (door_->tls) {
    lobby_->porch = Porch::kFirstBytes;
  } else {
    return identify();
  }
  transport_.set_reading(true);
}

std::optional<IpAddress> ClientConnection::source() const {
  if (named_source_) return named_source_;
  const std::optional<SocketAddress> peer = peer_address(transport_.fd());
  return peer ? std::optional(peer->ip) : std::nullopt;
}

void ClientConnection::read_porch() {
  Lobby& lobby = *lobby_;
  if (lobby.porch == Porch::kHeader) {
    const Result<std::optional<ProxyHeader>> header = read_proxy_header(lobby.unread.view());
    if (!header) {
      note(Reason::kBadRequest, header.error().message);
      return abort();
    }
    const std::optional<ProxyHeader>& whole = *header;
    if (!whole) return;
    named_source_ = whole->source;
    lobby.dialled = whole->destination;
    lobby.unread.consume(whole->size);
    lobby.porch = Porch::kFirstBytes;
  }
  // A balancer's check for health says no more, and is to make neither a sandbox nor a record.
  if (lobby.porch != Porch::kFirstBytes || lobby.unread.empty()) return;
  if (!door_->tls) return identify();
  Result<std::unique_ptr<tls::Session>> session = door_->tls->accept("listener");
  if (!session) {
    note(Reason::kBadRequest, session.error().message);
    return abort();
  }
  lobby.porch = Porch::kHandshake;
  const ByteQueue hello = std::move(lobby.unread);
  transport_.accept_tls(std::move(*session), hello.view());
}

void ClientConnection::present_listener() {
  if (door_->leaf) return transport_.present(*door_->leaf);
  const IpAddress dialled =
      lobby_->dialled.value_or(local_address(transport_.fd()).value_or(SocketAddress{}).ip);
  reception_.leaves.get("", Host::parse(transport_.tls()->server_name()).value_or(Host(dialled)),
                        leaf_handles_.handle());
}

}  // namespace exeat::gateway
