#include "gateway/relay/relay.h"

#include "base/diagnostics.h"
#include "gateway/net/socket.h"

namespace exeat::gateway {

void Relay::attach(const std::string& id, Secret token, UniqueFd listener, UniqueFd dns) {
  Guest& guest = guests_[id];
  guest.token = std::move(token);
  guest.own_address = local_address(listener.get());
  guest.acceptor.emplace(loop_, std::move(listener), [this, id, &guest](UniqueFd socket) {
    accept(id, guest, std::move(socket));
  });
  guest.dns.emplace(loop_, std::move(dns),
                    [&guest](const DnsSocket::Query& query, const IpAddress& /*source*/) {
                      guest.dns.value().answer(query, guest.names);
                    });
}

void Relay::detach(const std::string& id) {
  const auto guest = guests_.extract(id);
  if (!guest) return;
  for (Splice* const splice : guest.mapped().splices) splice->abort();
}

void Relay::accept(const std::string& id, Guest& guest, UniqueFd socket) {
  const std::optional<SocketAddress> dialled = local_address(socket.get());
  if (!dialled || dialled == guest.own_address || guest.splices.size() >= kMostConnections) {
    return reset_on_close(socket.get());
  }
  const Authority destination{guest.names.name_at(dialled->ip).value_or(Host(dialled->ip)),
                              dialled->port};
  guest.splices.insert(
      &splices_.add(std::make_unique<Splice>(way_, std::move(socket), destination, guest.token,
                                             std::bind_front(&Relay::on_done, this, id))));
}

void Relay::on_done(const std::string& id, Splice& splice, const std::string& trouble) {
  if (const auto guest = guests_.find(id); guest != guests_.end()) {
    guest->second.splices.erase(&splice);
  }
  splices_.retire(splice);
  if (trouble.empty() || Instant::clock::now() < next_complaint_) return;
  next_complaint_ = Instant::clock::now() + std::chrono::seconds(10);
  report(fmt::format("a sandbox's connection to {} failed; check `central.proxy`: {}",
                     way_->central().proxy.authority.to_string(0), trouble));
}

}  // namespace exeat::gateway
