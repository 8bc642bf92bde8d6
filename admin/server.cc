#include "admin/server.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "admin/api.h"
#include "base/byte_queue.h"
#include "base/unix_socket.h"
#include "gateway/gateway.h"
#include "gateway/http/message_reader.h"

namespace exeat::admin {
namespace {

// Room for the longest command line that Linux allows, and some secrets.
constexpr size_t kMaxRequestBytes = size_t{16} << 20U;

Caller caller_on(int socket) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return Caller::of(peer.uid, peer.pid);
}

}  // namespace

class Server::Connection final : public gateway::Retirable {
 public:
  Connection(Server& server, UniqueFd socket)
      : server_(server),
        socket_(std::move(socket)),
        caller_(caller_on(socket_.get())),
        watch_(server.loop_, socket_.get(), [this] { receive(); }, [this] { send(); }) {
    watch_.want_read(true);
  }

 private:
  void receive() {
    std::array<char, 16384> block{};
    const ssize_t count = receive_with_fds(socket_.get(), block, fds_);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0 || fds_.size() > kMaxPassedFds) return close();
    const bool readable = take({block.data(), static_cast<size_t>(count)});
    wipe(block);
    send();
    if (!readable) close();
  }

  bool take(std::string_view input) {
    while (!input.empty()) {
      auto message = reader_.read(input);
      if (!message) {
        queue(Answer::error(400, message.error().message));
        return false;
      }
      if (*message) queue(answer(std::move(**message)));
    }
    return true;
  }

  Answer answer(gateway::MessageReader::Message message) {
    const Secret text = Secret::take(std::move(message.body));
    Result<json::value> body = parse_json(text.empty() ? "null" : text.reveal());
    if (!body) return Answer::error(400, body.error().message);
    return handle(
        server_.gateway_, caller_,
        {message.head.method, message.head.text, std::move(*body), std::exchange(fds_, {})});
  }

  void queue(const Answer& answer) {
    unsent_.append(gateway::json_message(fmt::format("HTTP/1.1 {} ", answer.status),
                                         json::serialize(answer.body)));
  }

  void send() {
    const ssize_t count = unsent_.empty() ? 0 : send_with_fds(socket_.get(), unsent_.view(), {});
    if (count < 0 && errno != EAGAIN && errno != EINTR) return close();
    if (count > 0) unsent_.consume(count);
    watch_.want_read(unsent_.empty());
    watch_.want_write(!unsent_.empty());
  }

  void close() {
    watch_.want_read(false);
    watch_.want_write(false);
    hang_up(server_.gateway_, caller_);
    server_.connections_.retire(*this);
  }

  Server& server_;
  UniqueFd socket_;
  Caller caller_;
  gateway::MessageReader reader_{gateway::Http1Parser::Kind::kRequests, kMaxRequestBytes};
  std::vector<UniqueFd> fds_;
  ByteQueue unsent_;
  gateway::Watch watch_;
};

Result<std::unique_ptr<Server>> Server::open(gateway::EventLoop& loop, gateway::Gateway& gateway) {
  UniqueFd listener = EXEAT_TRY(listen_unix(gateway.home().admin_socket()));
  return std::make_unique<Server>(loop, gateway, std::move(listener));
}

Server::Server(gateway::EventLoop& loop, gateway::Gateway& gateway, UniqueFd listener)
    : loop_(loop),
      gateway_(gateway),
      connections_(loop),
      acceptor_(loop, std::move(listener), [this](UniqueFd socket) {
        connections_.add(std::make_unique<Connection>(*this, std::move(socket)));
      }) {}

Server::~Server() {
  unlink(gateway_.home().admin_socket().c_str());
  loop_.delete_retired();
}

}  // namespace exeat::admin
