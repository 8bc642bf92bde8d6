// Whose a connection is.
#include "base/random.h"
#include "gateway/entry/client_connection.h"
#include "gateway/entry/proxy_token.h"
#include "gateway/exchange/denial_answer.h"
#include "gateway/identity/jwt.h"
#include "gateway/net/socket.h"

namespace exeat::gateway {

namespace {

// Keeps a far-off expiry from overflowing a timer.
constexpr std::chrono::days kLongestPass{365};

}  // namespace

void ClientConnection::identify() {
  if (door_->identity == Door::Identity::kToken) {
    lobby_->porch = Porch::kNothing;
    transport_.set_reading(true);
    return read_opening();
  }
  lobby_->porch = Porch::kIdentity;
  transport_.set_reading(false);
  const std::optional<IpAddress> from = source();
  if (!from) return abort();
  reception_.identify(*door_, *from,
                      [handle = handles_.handle()](std::shared_ptr<const Standing> standing) {
                        if (ClientConnection* const connection = handle.get()) {
                          connection->enter(std::move(standing));
                        }
                      });
}

void ClientConnection::join(std::shared_ptr<const Standing> standing) {
  transport_.charge_to(reception_.services.share_of(*standing));
  membership_.join(std::move(standing));
}

void ClientConnection::enter(std::shared_ptr<const Standing> standing) {
  if (!standing) {
    note(Reason::kUnknownSandbox, "the connection belongs to no sandbox");
    return abort();
  }
  join(std::move(standing));
  lobby_->porch = Porch::kNothing;
  transport_.set_reading(true);
  if (!door_->is_proxy) follow_address();
  if (!codec_) read_opening();
}

// For a transparent listener, where the address that was dialled may say where it goes.
void ClientConnection::follow_address() {
  const bool is_launched = door_->identity == Door::Identity::kNamespace;
  const std::optional<SocketAddress> dialled =
      (is_launched ? local_address : address_before_nat)(transport_.fd());
  if (is_launched && (!dialled || dialled == door_->address)) return abort();
  if (!dialled) return;
  approach_.port = dialled->port;
  const Authority destination{
      membership_.standing()->sandbox->names.name_at(dialled->ip).value_or(Host(dialled->ip)),
      dialled->port};
  if (is_tunnel(Scheme::kTcp, destination)) {
    return open_tunnel({.tunnel = Scheme::kTcp}, destination.to_string(0),
                       TunnelClientCodec::Reply::kNone);
  }
  expect(destination, destination.to_string(0));
}

Result<void, Denial> ClientConnection::authenticate(std::string_view token) {
  if (door_->identity != Door::Identity::kToken) return {};
  if (std::shared_ptr<const Standing> standing = reception_.roster.find(token_key(token))) {
    join(std::move(standing));
    return {};
  }
  const bool asks_for_challenge = token.empty() && proxy_codec_ != nullptr;  // As git does.
  if (!asks_for_challenge) {
    note(Reason::kUnknownSandbox, "the proxy password is no sandbox's token");
  }
  return Denial{Reason::kUnknownSandbox,
                "needs a sandbox's token as the proxy password. An operator can make one with "
                "`exeat sandbox register`."};
}

void ClientConnection::check_token(ClientStream& stream, RequestHead head) {
  const std::string token = proxy_token(head.fields.joined("proxy-authorization"));
  if (door_->identity != Door::Identity::kToken || !looks_like_jwt(token)) {
    if (const Result<void, Denial> known = authenticate(token); !known) {
      return turn_away(stream, head, known.error());
    }
    serve(stream, std::move(head));
    return;
  }
  if (!pass_) pass_ = std::make_unique<Pass>(reception_.services.loop, [this] { shut_down(); });
  pass_->doorstep = std::make_unique<Doorstep>(stream, std::move(head));
  check_jwt(reception_, token, [handle = handles_.handle()](const Admitted& admitted) {
    if (ClientConnection* const connection = handle.get()) connection->on_jwt_checked(admitted);
  });
}

void ClientConnection::on_jwt_checked(const Admitted& admitted) {
  const std::unique_ptr<Doorstep> doorstep = std::move(pass_->doorstep);
  ClientStream* const stream = doorstep->stream();
  if (stream == nullptr) return;
  stream->set_paused(false);
  if (!admitted) {
    note(admitted.error().reason, admitted.error().detail);
    return turn_away(*stream, doorstep->take_head(), admitted.error());
  }
  join(admitted->standing);
  // Inside a CONNECT no token is shown again, so the connection must not outlast this one.
  pass_->expiry.start(std::min<Duration>(admitted->expires - wall_now(), kLongestPass));
  if (StreamEvents* const events = serve(*stream, doorstep->take_head())) doorstep->replay(*events);
  transport_.request_flush();  // The codec may have stepped aside.
}

// For a client that belongs to no sandbox, and so gets no exchange.
void ClientConnection::turn_away(ClientStream& stream, const RequestHead& head,
                                 const Denial& denial) {
  send_denial(stream, head, {}, new_id(wall_now()), denial);
  stream.release();
}

}  // namespace exeat::gateway
