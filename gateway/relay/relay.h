#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "gateway/entry/dns_socket.h"
#include "gateway/net/acceptor.h"
#include "gateway/net/owned_set.h"
#include "gateway/relay/splice.h"

namespace exeat::gateway {

// Serves the sockets of a launcher's sandboxes in a gateway's place, and sends all their
// connections to the central gateways. Belongs to its loop.
class Relay : Pinned {
 public:
  // For each sandbox. The gateways have limits of their own.
  static constexpr size_t kMostConnections = 4096;

  explicit Relay(EventLoop& loop) : loop_(loop), splices_(loop) {}
  ~Relay() { loop_.delete_retired(); }

  // Comes first. Connections that are open stay.
  void use(std::shared_ptr<const WayToCentral> way) { way_ = std::move(way); }

  void attach(const std::string& id, Secret token, UniqueFd listener, UniqueFd dns);
  // Cuts its connections.
  void detach(const std::string& id);

 private:
  struct Guest {
    Secret token;
    std::optional<SocketAddress> own_address;
    NameBook names;
    std::optional<Acceptor> acceptor;
    std::optional<DnsSocket> dns;
    std::set<Splice*> splices;
  };

  void accept(const std::string& id, Guest& guest, UniqueFd socket);
  void on_done(const std::string& id, Splice& splice, const std::string& trouble);

  EventLoop& loop_;
  std::shared_ptr<const WayToCentral> way_;
  OwnedSet<Splice> splices_;
  std::map<std::string, Guest> guests_;
  Instant next_complaint_;
};

}  // namespace exeat::gateway
