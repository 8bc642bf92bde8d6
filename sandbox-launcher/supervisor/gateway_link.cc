#include "sandbox-launcher/supervisor/gateway_link.h"

#include <arpa/nameser.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

namespace exeat::launcher {
namespace {

constexpr Duration kAttachInterval{250};

void refuse_connection(int listener) {
  const UniqueFd connection(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
  const linger reset{.l_onoff = 1, .l_linger = 0};
  if (connection) setsockopt(connection.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
}

// Sends the query back as a server failure. Its IP_PKTINFO goes back too, which makes the answer
// come from the address that was asked.
void refuse_query(int resolver) {
  constexpr uint8_t kAnswerFlag = 0x80;
  std::array<uint8_t, NS_PACKETSZ> packet{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> control{};
  sockaddr_in sender{};
  iovec data{.iov_base = packet.data(), .iov_len = packet.size()};
  msghdr message{.msg_name = &sender,
                 .msg_namelen = sizeof sender,
                 .msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(resolver, &message, MSG_DONTWAIT);
  if (size < NS_HFIXEDSZ) return;
  packet[2] |= kAnswerFlag;
  packet[3] = ns_r_servfail;
  data.iov_len = size;
  sendmsg(resolver, &message, MSG_DONTWAIT);
}

}  // namespace

Result<> GatewayLink::attach() {
  lease_ = EXEAT_TRY(gateway_.attach(id_, network_.listener(), network_.resolver()));
  return {};
}

void GatewayLink::watch(Poller& poller) const {
  if (lease_) {
    poller.watch_readable(*lease_);
    return;
  }
  poller.watch_readable(network_.listener());
  poller.watch_readable(network_.resolver());
  if (!has_given_up_) poller.wake_at(next_attempt_);
}

GatewayLink::Change GatewayLink::handle(const Poller& poller) {
  if (lease_) {
    if (!poller.readable(*lease_)) return Change::kNone;
    lease_.reset();
    return Change::kLost;
  }
  if (!has_given_up_ && has_passed(next_attempt_)) {
    if (attach()) return Change::kRegained;
    next_attempt_ = Instant::clock::now() + kAttachInterval;
  }
  if (poller.readable(network_.listener())) refuse_connection(network_.listener());
  if (poller.readable(network_.resolver())) refuse_query(network_.resolver());
  return Change::kNone;
}

}  // namespace exeat::launcher
