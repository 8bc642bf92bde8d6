// Where a connection goes, and what it speaks.

#include "gateway/entry/client_connection.h"
#include "gateway/entry/opening.h"
#include "gateway/http/http2_codec.h"
#include "gateway/net/socket.h"

namespace exeat::gateway {
namespace {

using Reply = TunnelClientCodec::Reply;

// How long a connection that can only be denied gets to show whether it could read the reason.
constexpr std::chrono::seconds kTimeToSpeakFirst{3};

std::optional<Authority> parse_destination(std::string_view text) {
  std::optional<Authority> destination = Authority::parse(text, 0);
  return destination && destination->port != 0 ? destination : std::nullopt;
}

RequestHead tunnel_request(std::string destination) {
  return {.method = "CONNECT", .authority = std::move(destination), .body = {.follows = true}};
}

bool is_web_port(uint16_t port) {
  return port == default_port(Scheme::kHttps) || port == default_port(Scheme::kHttp);
}

}  // namespace

void ClientConnection::read_opening() {
  const std::string_view bytes = lobby_->unread.view();
  if (bytes.empty()) return;
  if (approach_.may_name_https) {
    return lobby_->socks || starts_socks(bytes.front()) ? read_socks() : speak_http1();
  }
  switch (recognise_opening(bytes)) {
    case Opening::kUndecided: return;
    case Opening::kTls: return start_tls();
    case Opening::kHttp1: return speak_http1();
    case Opening::kHttp2:
      approach_.plain_http2 = true;
      return speak(make_http2_client_codec(transport_, *this));
    case Opening::kOther:
      if (!cannot_be_http()) return speak_http1();  // Which says what is wrong with it.
      return open_tunnel({.tunnel = Scheme::kTcp}, lobby_->spelling, Reply::kNone);
  }
}

void ClientConnection::read_socks() {
  using Event = SocksHandshake::Event;
  if (!lobby_->socks) lobby_->socks.emplace(transport_, door_->identity == Door::Identity::kToken);
  SocksHandshake& socks = *lobby_->socks;
  Event event = socks.next(lobby_->unread);
  if (event == Event::kLogin) {
    const bool is_known = authenticate(socks.text()).ok();
    socks.answer_login(is_known);
    if (!is_known) return transport_.close();
    event = socks.next(lobby_->unread);
  }
  if (event == Event::kRequest) return connect_by_socks(std::string(socks.text()));
  if (event != Event::kViolation) return;
  note(Reason::kBadRequest, "SOCKS: " + socks.text());
  transport_.close();
}

void ClientConnection::connect_by_socks(const std::string& target) {
  const std::optional<Authority> destination = parse_destination(target);
  if (!destination) {
    note(Reason::kBadRequest, "SOCKS: the destination is not a host and a port");
    transport_.write(socks_reply(400));
    return transport_.close();
  }
  if (is_tunnel(Scheme::kTcp, *destination)) {
    return open_tunnel({.tunnel = Scheme::kTcp}, target, Reply::kSocks);
  }
  transport_.write(socks_reply(200));
  approach_ = {.requested_host = destination->host, .port = destination->port};
  expect(*destination, target);
  read_opening();
}

void ClientConnection::connect_by_http(ClientStream& stream, const RequestHead& head) {
  const std::optional<Authority> destination = parse_destination(head.authority);
  if (!destination) {
    return on_bad_request(stream, {.detail = "the CONNECT target is not host:port"});
  }
  if (is_tunnel(Scheme::kTcp, *destination)) {
    start_exchange(stream, tunnel_request(head.authority), {.tunnel = Scheme::kTcp});
    return;
  }
  proxy_codec_->step_aside();
  approach_ = {.requested_host = destination->host, .port = destination->port};
  lobby_ = std::make_unique<Lobby>();
  wait_for(Wait::kHead);
  expect(*destination, head.authority);
}

void ClientConnection::expect(Authority destination, std::string spelling) {
  // A client that dialled an address may yet name a host that is allowed.
  const bool is_certain = approach_.requested_host || !destination.host.is_address();
  const bool may_be_waiting = is_certain && !is_web_port(destination.port);
  lobby_->destination = std::move(destination);
  lobby_->spelling = std::move(spelling);
  if (may_be_waiting && cannot_be_http()) {
    timer_.start(std::min<Duration>(kTimeToSpeakFirst, reception_.services.config->timeouts.head));
  }
}

void ClientConnection::give_up_on_opening() {
  if (!approach_.secure && cannot_be_http()) {
    // It waits for the server to speak first, so it is denied as the tunnel that it needs.
    return open_tunnel({.tunnel = Scheme::kTcp}, lobby_->spelling, Reply::kNone);
  }
  if (approach_.secure) {
    note(Reason::kBadRequest, "TLS: the client stalled in the handshake");
  } else if (is_inside_opening()) {
    note(Reason::kBadRequest, "the client stalled before it had said where it goes");
  }
  abort();
}

bool ClientConnection::is_inside_opening() const {
  return !lobby_->unread.empty() || (approach_.may_name_https && lobby_->socks);
}

void ClientConnection::start_tls() {
  auto session = reception_.interceptor.accept(membership_.standing()->sandbox->id);
  if (!session) {
    note(Reason::kBadRequest, session.error().message);
    return abort();
  }
  approach_.secure = true;
  timer_.start(reception_.services.config->timeouts.head);
  const ByteQueue hello = std::move(lobby_->unread);
  transport_.accept_tls(std::move(*session), hello.view());
}

// Even a host that will be denied gets its certificate: only inside TLS do clients show the reason.
void ClientConnection::on_needs_certificate() {
  if (lobby_->porch == Porch::kHandshake) return present_listener();
  const std::string named(transport_.tls()->server_name());
  approach_.server_name = Host::parse(named);
  if (!named.empty() && !approach_.server_name) {
    note(Reason::kBadRequest, "the TLS server name is not a host name");
    return abort();
  }

  std::optional<Authority> destination = lobby_->destination;
  std::string spelling = lobby_->spelling;
  if (approach_.server_name && !approach_.requested_host) {
    destination = {*approach_.server_name, approach_.port.value_or(default_port(Scheme::kHttps))};
    spelling = fmt::format("{}:{}", named, destination->port);
  }
  if (destination && is_tunnel(Scheme::kHttps, *destination)) {
    lobby_->unread = transport_.give_up_tls();
    return open_tunnel(
        {.tunnel = Scheme::kHttps, .server_name = std::exchange(approach_.server_name, {})},
        std::move(spelling), Reply::kNone);
  }

  std::optional<Host> host = approach_.server_name;
  if (!host && destination) host = destination->host;
  if (!host) host = Host(local_address(transport_.fd()).value_or(SocketAddress{}).ip);
  reception_.leaves.get(membership_.standing()->sandbox->id, *host, leaf_handles_.handle());
}

void ClientConnection::on_leaf(const Leaves::Issued& leaf) {
  if (leaf) return transport_.present(**leaf);
  note(Reason::kCredentialUnavailable, leaf.error().message);
  abort();
}

void ClientConnection::on_secured() {
  if (lobby_->porch == Porch::kHandshake) {
    transport_.nest();
    return identify();
  }
  if (!transport_.tls()->speaks_http2()) return speak_http1();
  speak(make_http2_client_codec(transport_, *this));
}

void ClientConnection::speak_http1() {
  ClientCodec::Owner& self = *this;
  auto codec = std::make_unique<Http1ClientCodec>(transport_, self);
  if (approach_.may_name_https) proxy_codec_ = codec.get();
  speak(std::move(codec));
}

void ClientConnection::speak(std::unique_ptr<ClientCodec> codec) {
  codec_ = std::move(codec);
  const ByteQueue unread = std::move(lobby_->unread);
  lobby_.reset();
  if (!unread.empty()) on_bytes(unread.view());
}

bool ClientConnection::is_tunnel(Scheme scheme, const Authority& destination) const {
  return membership_.standing()->profile->tunnels(scheme, destination);
}

bool ClientConnection::cannot_be_http() const {
  return lobby_->destination &&
         !membership_.standing()->profile->rules.may_allow_http(*lobby_->destination);
}

void ClientConnection::open_tunnel(const Approach& approach, std::string destination, Reply reply) {
  auto codec = std::make_unique<TunnelClientCodec>(transport_, reply, std::move(lobby_->unread));
  ClientStream& stream = *codec;
  speak(std::move(codec));
  start_exchange(stream, tunnel_request(std::move(destination)), approach);
}

}  // namespace exeat::gateway
