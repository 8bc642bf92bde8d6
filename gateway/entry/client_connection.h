#pragma once

#include <memory>

#include "gateway/entry/doorstep.h"
#include "gateway/entry/jwt_check.h"
#include "gateway/entry/membership.h"
#include "gateway/entry/reception.h"
#include "gateway/http/http1_client_codec.h"
#include "gateway/http/socks.h"
#include "gateway/http/tunnel_codec.h"
#include "gateway/net/transport.h"

namespace exeat::gateway {

// One connection from a sandbox: finds out whose it is and where it means to go, peels off CONNECT,
// SOCKS and TLS, and starts an exchange for each request, or one for a tunnel. It retires itself.
class ClientConnection final : public Retirable,
                               Transport::Owner,
                               ClientCodec::Owner,
                               Leaves::Waiter {
 public:
  static void start(Reception& reception, UniqueFd socket, std::shared_ptr<const Door> door);
  ClientConnection(Reception& reception, UniqueFd socket, std::shared_ptr<const Door> door);

  bool belongs_to(const Sandbox& sandbox) const;
  // Closes after the requests that are in flight.
  void shut_down();
  // As shut_down(), but leaves only a moment for the last answers to be read.
  void expel();
  void abort();

 private:
  // What the timer is running for.
  enum class Wait : uint8_t { kHead, kAnswer, kNextRequest, kLastAnswer, kHalfClosed, kExpelled };

  // What it waits for before its bytes are taken for a sandbox's.
  enum class Porch : uint8_t { kHeader, kFirstBytes, kHandshake, kIdentity, kNothing };

  // What is needed only until the protocol is known.
  struct Lobby {
    Porch porch = Porch::kNothing;
    // Where a balancer says that the client dialled it.
    std::optional<IpAddress> dialled;
    ByteQueue unread;
    std::optional<SocksHandshake> socks;
    // Where CONNECT, SOCKS or the address that was dialled says that it goes.
    std::optional<Authority> destination;
    // The same as the client wrote it, because a token is known by its capitals.
    std::string spelling;
  };

  // What is needed only by a connection that shows a JWT.
  struct Pass {
    Pass(EventLoop& loop, std::function<void()> on_expiry) : expiry(loop, std::move(on_expiry)) {}

    std::unique_ptr<Doorstep> doorstep;
    Timer expiry;
  };

  // client_connection_porch.cc: a balancer's header, and TLS to the listener.
  void arrive();
  void read_porch();
  void present_listener();
  // Absent once the socket has failed.
  std::optional<IpAddress> source() const;

  // client_connection_identity.cc: whose it is.
  void identify();
  void join(std::shared_ptr<const Standing> standing);
  void enter(std::shared_ptr<const Standing> standing);
  void follow_address();
  Result<void, Denial> authenticate(std::string_view token);
  void check_token(ClientStream& stream, RequestHead head);
  void on_jwt_checked(const Admitted& admitted);
  static void turn_away(ClientStream& stream, const RequestHead& head, const Denial& denial);

  // client_connection_opening.cc: from there to a codec.
  void read_opening();
  void read_socks();
  void connect_by_socks(const std::string& target);
  void connect_by_http(ClientStream& stream, const RequestHead& head);
  void expect(Authority destination, std::string spelling);
  void give_up_on_opening();
  bool is_inside_opening() const;
  void start_tls();
  void speak_http1();
  void speak(std::unique_ptr<ClientCodec> codec);
  bool is_tunnel(Scheme scheme, const Authority& destination) const;
  bool cannot_be_http() const;
  void open_tunnel(const Approach& approach, std::string destination,
                   TunnelClientCodec::Reply reply);

  // client_connection.cc: from there to the close.
  // Both give what takes the rest of the request; the first gives null if nothing does.
  StreamEvents* serve(ClientStream& stream, RequestHead head);
  StreamEvents& start_exchange(ClientStream& stream, RequestHead head, const Approach& approach);
  void after_codec();
  void wait_for(Wait wait);
  void on_timeout();
  void note(Reason reason, const std::string& detail);

  void on_bytes(std::string_view bytes) override;
  void on_eof() override;
  void on_flush() override;
  void on_drained() override;
  void on_needs_certificate() override;
  void on_leaf(const Leaves::Issued& leaf) override;
  void on_secured() override;
  void on_closed(const Transport::Closure& closure) override;

  void on_request(ClientStream& stream, RequestHead head) override;
  void on_bad_request(ClientStream& stream, const Violation& violation) override;
  void on_protocol_error(std::string_view detail) override;

  Reception& reception_;
  std::shared_ptr<const Door> door_;
  // What a balancer has said.
  std::optional<IpAddress> named_source_;
  Membership membership_;
  Approach approach_;
  Transport transport_;
  // The lobby gives way to a codec, and comes back after a CONNECT.
  std::unique_ptr<Lobby> lobby_ = std::make_unique<Lobby>();
  std::unique_ptr<ClientCodec> codec_;
  // The codec, for as long as requests are addressed to us as a proxy.
  Http1ClientCodec* proxy_codec_ = nullptr;
  std::unique_ptr<Pass> pass_;
  Timer timer_;
  Wait wait_ = Wait::kHead;
  HandleSource<ClientConnection> handles_{*this};
  HandleSource<Leaves::Waiter> leaf_handles_{*this};
};

}  // namespace exeat::gateway
