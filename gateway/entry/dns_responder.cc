#include "gateway/entry/dns_responder.h"

namespace exeat::gateway {

DnsResponder::DnsResponder(const Reception& reception, std::shared_ptr<const Door> door,
                           UniqueFd socket)
    : reception_(reception),
      door_(std::move(door)),
      socket_(reception.services.loop, std::move(socket),
              std::bind_front(&DnsResponder::on_query, this)) {}

void DnsResponder::on_query(const DnsSocket::Query& query, const IpAddress& source) {
  constexpr size_t kMaxUnanswered = 256;
  if (unanswered_ == kMaxUnanswered) return;
  ++unanswered_;
  reception_.identify(
      *door_, source,
      [handle = handles_.handle(), query](const std::shared_ptr<const Standing>& standing) {
        DnsResponder* const self = handle.get();
        if (self == nullptr) return;
        --self->unanswered_;
        if (standing) self->answer(query, *standing);
      });
}

void DnsResponder::answer(const DnsSocket::Query& query, const Standing& standing) {
  Share& share = *reception_.services.share_of(standing);
  const Share::Meter meter(&share);
  if (!share.is_slowed()) return socket_.answer(query, standing.sandbox->names);
  // Even dropping queries takes time, which a socket of its own need not spend.
  if (door_->identity == Door::Identity::kNamespace) socket_.rest();
}

}  // namespace exeat::gateway
