#pragma once

#include <memory>

#include "gateway/entry/dns_socket.h"
#include "gateway/entry/reception.h"

namespace exeat::gateway {

// Serves the DNS socket that goes with a transparent listener, and knows sandboxes as that does.
class DnsResponder : Pinned {
 public:
  // `socket` is IPv4.
  DnsResponder(const Reception& reception, std::shared_ptr<const Door> door, UniqueFd socket);

 private:
  void on_query(const DnsSocket::Query& query, const IpAddress& source);
  void answer(const DnsSocket::Query& query, const Standing& standing);

  const Reception& reception_;
  std::shared_ptr<const Door> door_;
  DnsSocket socket_;
  size_t unanswered_ = 0;  // Their sandboxes are being registered.
  HandleSource<DnsResponder> handles_{*this};
};

}  // namespace exeat::gateway
