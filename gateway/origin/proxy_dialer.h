#pragma once

#include <optional>

#include "base/handle.h"
#include "gateway/http/http1_parser.h"
#include "gateway/net/address_race.h"
#include "gateway/origin/addresses.h"

namespace exeat::gateway {

// Has the outbound proxy connect us to an origin. Nothing that the proxy says reaches the sandbox
// but its status, since an error page may quote our password.
class ProxyDialer : Pinned {
 public:
  using Reply = std::function<void(Result<UniqueFd, Denial>)>;

  // Replies once, from the loop; the reply may destroy the dialer. All three references must
  // outlive it.
  ProxyDialer(Network& network, const config::OutboundProxy& proxy, const Route& route,
              Reply reply);

 private:
  void fetch_password();
  void on_password(const Result<SecretVersions>& unsealed);
  void find_proxy();
  void on_addresses(const Addresses& addresses);
  void send_request(UniqueFd socket);
  void read_answer();
  void give_up(std::string_view cause, std::string detail = {});
  void finish(Result<UniqueFd, Denial> outcome);

  Network& network_;
  const config::OutboundProxy& proxy_;
  const Route& route_;
  Reply reply_;
  Secret authorization_;  // The whole line, or nothing.
  Deferred start_;
  AddressRace race_;
  UniqueFd socket_;
  std::optional<Watch> watch_;
  Http1Parser parser_{Http1Parser::Kind::kResponses};
  HandleSource<ProxyDialer> handles_{*this};
};

}  // namespace exeat::gateway
