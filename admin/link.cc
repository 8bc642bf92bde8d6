#include "admin/link.h"

#include <array>
#include <cerrno>
#include <utility>

#include "base/byte_queue.h"
#include "base/secret.h"
#include "base/unix_socket.h"
#include "gateway/net/socket.h"
#include "gateway/net/transport.h"

namespace exeat::admin {
namespace {

using gateway::EventLoop;
using gateway::Transport;

class UnixLink final : public Link {
 public:
  UnixLink(EventLoop& loop, UniqueFd socket, Owner& owner)
      : owner_(owner),
        socket_(std::move(socket)),
        watch_(
            loop, socket_.get(), [this] { receive(); }, [this] { send(); }),
        flush_(loop, EventLoop::Phase::kSend, [this] { send(); }) {
    watch_.want_read(true);
  }

  void write(std::string_view bytes) override {
    unsent_.append(bytes);
    flush_.schedule();
  }
  size_t backlog() const override { return unsent_.size(); }
  void set_reading(bool reading) override { watch_.want_read(reading && !is_closing_); }
  void close() override {
    is_closing_ = true;
    watch_.want_read(false);
    flush_.schedule();
  }
  void abort() override {
    unsent_.clear();
    close();
  }
  std::vector<UniqueFd> take_fds() override { return std::exchange(fds_, {}); }

 private:
  void receive() {
    std::array<char, 65536> block;
    const ssize_t count = receive_with_fds(socket_.get(), block, fds_);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0 || fds_.size() > kMaxPassedFds) return close();
    const std::span bytes(block.data(), count);
    owner_.on_bytes({bytes.data(), bytes.size()});
    wipe(bytes);
  }

  void send() {
    if (is_closed_) return;
    const ssize_t count = unsent_.empty() ? 0 : send_with_fds(socket_.get(), unsent_.view(), {});
    if (count < 0 && errno != EAGAIN && errno != EINTR) abort();
    if (count > 0) unsent_.consume(count);
    watch_.want_write(!unsent_.empty());
    if (!unsent_.empty()) return;
    is_closed_ = is_closing_;
    return is_closed_ ? owner_.on_closed() : owner_.on_drained();
  }

  Owner& owner_;
  UniqueFd socket_;
  std::vector<UniqueFd> fds_;
  ByteQueue unsent_;
  gateway::Watch watch_;
  gateway::Deferred flush_;
  bool is_closing_ = false;
  bool is_closed_ = false;
};

class TcpLink final : public Link, Transport::Owner {
 public:
  TcpLink(EventLoop& loop, UniqueFd socket, Link::Owner& owner,
          std::unique_ptr<tls::Session> session, Certifier certifier)
      : owner_(owner),
        session_(std::move(session)),
        certifier_(std::move(certifier)),
        transport_(loop, std::move(socket), *this) {
    transport_.set_reading(true);
  }

  void write(std::string_view bytes) override { transport_.write(bytes); }
  size_t backlog() const override { return transport_.backlog(); }
  void set_reading(bool reading) override { transport_.set_reading(reading); }
  void close() override { transport_.close(); }
  void abort() override { transport_.abort(); }

 private:
  void on_bytes(std::string_view bytes) override {
    constexpr char kHandshake = 0x16;
    if (!session_) return owner_.on_bytes(bytes);
    if (bytes.starts_with(kHandshake)) return transport_.accept_tls(std::move(session_), bytes);
    transport_.write(
        "HTTP/1.1 400 \r\nConnection: close\r\nContent-Type: text/plain\r\n\r\nThis port speaks "
        "only TLS; use https://\n");
    transport_.close();
  }

  void on_needs_certificate() override {
    const Host dialled(gateway::local_address(transport_.fd()).value_or(SocketAddress()).ip);
    const auto leaf = certifier_(Host::parse(transport_.tls()->server_name()).value_or(dialled));
    return leaf ? transport_.present(**leaf) : transport_.abort();
  }

  void on_eof() override { transport_.close(); }
  void on_flush() override {}
  void on_drained() override { owner_.on_drained(); }
  void on_secured() override {}
  void on_closed(const Transport::Closure& /*closure*/) override { owner_.on_closed(); }

  Link::Owner& owner_;
  // Until the handshake begins.
  std::unique_ptr<tls::Session> session_;
  Certifier certifier_;
  Transport transport_;
};

}  // namespace

std::unique_ptr<Link> Link::over_unix(EventLoop& loop, UniqueFd socket, Owner& owner) {
  return std::make_unique<UnixLink>(loop, std::move(socket), owner);
}

std::unique_ptr<Link> Link::over_tcp(EventLoop& loop, UniqueFd socket, Owner& owner,
                                     std::unique_ptr<tls::Session> session, Certifier certifier) {
  return std::make_unique<TcpLink>(loop, std::move(socket), owner, std::move(session),
                                   std::move(certifier));
}

}  // namespace exeat::admin
