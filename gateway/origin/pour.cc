#include "gateway/origin/pour.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>

namespace exeat::gateway {
namespace {

constexpr std::string_view kLeftEarly =
    "failed: the receiver closed the connection before it had read all";

}  // namespace

Pour::Pour(std::shared_ptr<Network> network, OwnedSet<Pour>& pours, const Consignment& consignment,
           Reply reply)
    : network_(std::move(network)),
      pours_(pours),
      consignment_(consignment),
      reply_(std::move(reply)),
      route_{.sandbox = std::make_shared<const Sandbox>(),
             .scheme = consignment.place.scheme,
             .authority = consignment.place.authority,
             .private_addresses = true,
             .skips_proxy = consignment.place.is_loopback()},
      dialer_(std::make_unique<Dialer>(*network_, route_, std::bind_front(&Pour::on_dialed, this))),
      deadline_(
          network_->loop,
          [this] {
            give_up(fmt::format("failed: the receiver had not read it all and closed after {}",
                                format_duration(consignment_.patience)));
          }),
      goodbye_(network_->loop,
               [this] {
                 has_sent_ = true;
                 transport_.value().end_output();
               }),
      hang_up_(network_->loop, [this] { await_hang_up(); }) {
  deadline_.start(consignment.patience);
}

void Pour::on_dialed(Result<UniqueFd, Denial> socket) {
  dialer_.reset();
  if (!socket) {
    const std::string& cause = socket.error().message;
    return give_up(cause.substr(0, cause.find_last_not_of('.') + 1));
  }
  Transport& transport =
      transport_.emplace(network_->loop, std::move(*socket), static_cast<Transport::Owner&>(*this));
  transport.set_reading(true);
  if (route_.scheme != Scheme::kHttps) return send();

  auto session = network_->trust->connect(route_.authority.host, nullptr);
  if (!session) return give_up("failed: " + session.error().message);
  (*session)->offer_no_protocol();
  const Result<> shown =
      consignment_.identity ? (*session)->identify_as(*consignment_.identity) : Result<>();
  if (!shown) return give_up("failed: " + shown.error().message);
  transport.connect_tls(std::move(*session));
}

void Pour::on_secured() {
  if (!reply_) return;
  return transport_.value().tls()->verified_peer()
             ? send()
             : give_up("failed: the receiver has no certificate");
}

void Pour::send() {
  transport_.value().write(consignment_.bytes);
  // rsyslog 8.2302's OpenSSL driver closes a socket twice, and with it any file that it has opened
  // in between for the first message. A large batch gives it time enough by itself.
  constexpr Duration kTimeToOpenFiles{100};
  const bool is_at_risk =
      route_.scheme == Scheme::kHttps && consignment_.bytes.size() < (size_t{512} << 10U);
  goodbye_.start(is_at_risk ? kTimeToOpenFiles : Duration::zero());
}

// A receiver that closed before our bytes came has not acknowledged them. Our own end counts as
// one, and its answer to TLS's goodbye may overtake that.
void Pour::on_eof() {
  const Transport& transport = transport_.value();
  int unacknowledged = 0;
  if (has_sent_ && transport.backlog() == 0 &&
      ioctl(transport.fd(), SIOCOUTQ, &unacknowledged) == 0 && unacknowledged <= 1) {
    return await_hang_up();
  }
  give_up(kLeftEarly);
}

// TLS's goodbye does not say what was read. The socket's end does: with bytes unread it is a reset.
void Pour::await_hang_up() {
  constexpr Duration kPause{2};
  char byte = 0;
  const ssize_t count = recv(transport_.value().fd(), &byte, 1, MSG_DONTWAIT);
  if (count == 0) return finish({});
  if (count > 0 || errno == EAGAIN || errno == EINTR) return hang_up_.start(kPause);
  give_up(kLeftEarly);
}

void Pour::on_closed(const Transport::Closure& closure) {
  const bool is_untrusted = closure.cause == Transport::Closure::Cause::kUntrusted;
  give_up(is_untrusted ? fmt::format("failed: the receiver's certificate failed verification ({}); "
                                     "trust its CA with `origins.ca_files`",
                                     closure.detail)
                       : fmt::format("failed: the connection broke ({})", closure.detail));
}

void Pour::give_up(std::string_view cause) {
  finish(fail("sending to {} {}", route_.authority.to_string(0), cause));
}

void Pour::finish(Result<> outcome) {
  const Reply reply = std::exchange(reply_, nullptr);
  if (!reply) return;
  deadline_.stop();
  goodbye_.stop();
  hang_up_.stop();
  dialer_.reset();
  pours_.retire(*this);
  reply(std::move(outcome));
}

}  // namespace exeat::gateway
