#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/url.h"
#include "gateway/net/owned_set.h"
#include "gateway/net/transport.h"
#include "gateway/origin/dialer.h"

namespace exeat::gateway {

// Bytes of exeat's own, for a receiver that never answers.
struct Consignment {
  // The scheme is kTcp, or kHttps for TLS.
  Url place;
  std::shared_ptr<const tls::ClientIdentity> identity;
  std::string bytes;
  Duration patience{};
};

// Sends them on a connection of its own, and ends its side. The only receipt that plain TCP has is
// that the receiver then ends its side too: had it left a byte unread, it would have reset the
// connection. It retires itself.
class Pour final : public Retirable, Transport::Owner {
 public:
  using Reply = std::function<void(Result<>)>;

  // Replies once, from the loop. `consignment` must last until then.
  Pour(std::shared_ptr<Network> network, OwnedSet<Pour>& pours, const Consignment& consignment,
       Reply reply);

  void give_up(std::string_view cause);

 private:
  void on_dialed(Result<UniqueFd, Denial> socket);
  void send();
  void await_hang_up();
  void finish(Result<> outcome);

  void on_bytes(std::string_view /*bytes*/) override {}
  void on_eof() override;
  void on_flush() override {}
  void on_drained() override {}
  void on_secured() override;
  void on_closed(const Transport::Closure& closure) override;

  std::shared_ptr<Network> network_;
  OwnedSet<Pour>& pours_;
  const Consignment& consignment_;
  Reply reply_;
  Route route_;
  std::unique_ptr<Dialer> dialer_;
  std::optional<Transport> transport_;
  Timer deadline_;
  Timer goodbye_;
  Timer hang_up_;
  bool has_sent_ = false;
};

}  // namespace exeat::gateway
