#include "gateway/origin/proxy_dialer.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/encoding.h"

namespace exeat::gateway {
namespace {

constexpr uint16_t kLoginRequired = 407;
constexpr size_t kReadBytes = 4096;

// By name, which is what a proxy's own rules go by.
std::string destination_of(const config::Snapshot& config, const Route& route) {
  const std::optional<SocketAddress> fixed = fixed_address(config, route.authority);
  return fixed ? fixed->to_string() : route.authority.to_string(0);
}

}  // namespace

ProxyDialer::ProxyDialer(Network& network, const config::OutboundProxy& proxy, const Route& route,
                         Reply reply)
    : network_(network),
      proxy_(proxy),
      route_(route),
      reply_(std::move(reply)),
      start_(network.loop, EventLoop::Phase::kSend, [this] { fetch_password(); }),
      race_(network.loop) {
  start_.schedule();
}

// For each connection, so that a changed password is used at once.
void ProxyDialer::fetch_password() {
  if (proxy_.secret.empty()) return find_proxy();
  using Unsealed = Result<SecretVersions>;
  network_.proxy_password(
      proxy_.secret, [&loop = network_.loop, handle = handles_.handle()](Unsealed unsealed) {
        loop.post([handle, shared = std::make_shared<Unsealed>(std::move(unsealed))] {
          if (ProxyDialer* const dialer = handle.get()) dialer->on_password(*shared);
        });
      });
}

void ProxyDialer::on_password(const Result<SecretVersions>& unsealed) {
  if (!unsealed) return finish(vault_unreadable(unsealed.error()));
  if (unsealed->empty()) return finish(secret_missing({proxy_.secret}));
  const Secret pair = Secret::join({proxy_.user, ":", unsealed->front().value.reveal()});
  authorization_ = Secret::join({"Proxy-Authorization: Basic ", to_base64(pair).reveal(), "\r\n"});
  find_proxy();
}

void ProxyDialer::find_proxy() {
  const Route to_proxy{
      .sandbox = route_.sandbox, .authority = proxy_.address, .private_addresses = true};
  find_addresses(network_, to_proxy, [handle = handles_.handle()](const Addresses& addresses) {
    if (ProxyDialer* const dialer = handle.get()) dialer->on_addresses(addresses);
  });
}

void ProxyDialer::on_addresses(const Addresses& addresses) {
  if (!addresses) return give_up("has no address that can be dialled", addresses.error().message);
  race_.start(*addresses, [this](Result<UniqueFd> socket) {
    if (socket) return send_request(std::move(*socket));
    give_up(fmt::format("cannot be reached ({})", socket.error().message));
  });
}

void ProxyDialer::send_request(UniqueFd socket) {
  socket_ = std::move(socket);
  const std::string start = fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n",
                                        destination_of(*network_.config, route_));
  const Secret request = Secret::join({start, authorization_.reveal(), "\r\n"});
  // A new socket has room for all of it.
  const ssize_t sent = send(socket_.get(), request.reveal().data(), request.size(), MSG_NOSIGNAL);
  if (sent != static_cast<ssize_t>(request.size())) return give_up("did not take the request");
  watch_.emplace(network_.loop, socket_.get(), [this] { read_answer(); }).want_read(true);
}

// It looks before it reads, because what follows the head is the origin's.
void ProxyDialer::read_answer() {
  std::array<char, kReadBytes> buffer{};
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_PEEK);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (count <= 0) return give_up("closed the connection without an answer");
  std::string_view unused(buffer.data(), count);
  const Http1Parser::Event event = parser_.next(unused);
  recv(socket_.get(), buffer.data(), count - unused.size(), 0);

  if (event == Http1Parser::Event::kNeedsInput) return;
  if (event != Http1Parser::Event::kHead) return give_up("does not speak HTTP");
  const uint16_t status = parser_.take_head().status;
  if (status / 100 == 1) return parser_.begin_next_message();
  if (status == kLoginRequired) return give_up("wants another user or password (407)");
  if (status / 100 != 2) {
    return give_up(fmt::format("would not connect to the origin ({})", status));
  }
  finish(std::move(socket_));
}

void ProxyDialer::give_up(std::string_view cause, std::string detail) {
  finish(Denial{
      Reason::kOriginUnreachable,
      fmt::format("failed: the outbound proxy {}. An operator can check `origins.proxy`.", cause),
      std::move(detail)});
}

void ProxyDialer::finish(Result<UniqueFd, Denial> outcome) {
  watch_.reset();
  const Reply reply = std::move(reply_);
  reply(std::move(outcome));
}

}  // namespace exeat::gateway
