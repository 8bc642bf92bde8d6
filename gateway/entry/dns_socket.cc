#include "gateway/entry/dns_socket.h"

#include <cstring>

#include "gateway/entry/dns_answer.h"
#include "gateway/net/socket.h"

namespace exeat::gateway {
namespace {

constexpr int kQueriesPerTurn = 16;
constexpr size_t kMaxQuerySize = 1500;

IpAddress address_of(std::string_view name, NameBook& names) {
  const std::optional<Host> host = Host::parse(name);
  if (!host || host->is_address()) return made_up_address(name);
  // RFC 6761: these names mean the asker itself.
  const bool is_local = ('.' + host->text()).ends_with(".localhost");
  return is_local ? IpAddress::parse("127.0.0.1").value() : names.enter(*host);
}

// Turns where a query arrived into where its answer must seem to come from.
void answer_from_destination(msghdr& message) {
  cmsghdr* const header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != IP_PKTINFO) {
    message.msg_controllen = 0;
    return;
  }
  in_pktinfo arrival{};
  std::memcpy(&arrival, CMSG_DATA(header), sizeof arrival);
  const in_pktinfo departure{.ipi_spec_dst = arrival.ipi_addr};
  std::memcpy(CMSG_DATA(header), &departure, sizeof departure);
}

}  // namespace

msghdr DnsSocket::Query::envelope(iovec& data) {
  data = {bytes.data(), bytes.size()};
  return {.msg_name = &asker,
          .msg_namelen = sizeof asker,
          .msg_iov = &data,
          .msg_iovlen = 1,
          .msg_control = control.data(),
          .msg_controllen = control.size()};
}

DnsSocket::DnsSocket(EventLoop& loop, UniqueFd socket, OnQuery on_query)
    : socket_(std::move(socket)),
      on_query_(std::move(on_query)),
      watch_(loop, socket_.get(),
             [this] {
               int taken = 0;
               while (taken < kQueriesPerTurn && take_query()) ++taken;
             }),
      rest_(loop, [this] { watch_.want_read(true); }) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_IP, IP_PKTINFO, &on, sizeof on);
  watch_.want_read(true);
}

void DnsSocket::rest() {
  watch_.want_read(false);
  rest_.start(Duration(10));
}

bool DnsSocket::take_query() {
  Query query{.bytes = std::string(kMaxQuerySize, '\0')};
  iovec data{};
  msghdr message = query.envelope(data);
  const ssize_t size = recvmsg(socket_.get(), &message, MSG_DONTWAIT);
  if (size < 0) return false;
  query.bytes.resize(size);
  const std::optional<SocketAddress> source = to_socket_address(query.asker);
  const bool is_query = !answer_dns_query(query.bytes, made_up_address).empty();
  if (source && is_query) on_query_(query, source->ip);
  return true;
}

void DnsSocket::answer(Query query, NameBook& names) const {
  query.bytes =
      answer_dns_query(query.bytes, [&](std::string_view name) { return address_of(name, names); });
  iovec data{};
  msghdr message = query.envelope(data);
  answer_from_destination(message);
  sendmsg(socket_.get(), &message, MSG_DONTWAIT);  // If it is lost, the sandbox asks again.
}

}  // namespace exeat::gateway
