#include "admin/client.h"

#include <array>
#include <cerrno>

#include "admin/api.h"
#include "base/secret.h"
#include "base/unix_socket.h"
#include "gateway/http/message_reader.h"

namespace exeat::admin {
namespace {

constexpr size_t kMaxAnswerBytes = size_t{256} << 20U;

Error lost() { return fail("the gateway stopped before it answered; try again"); }

Result<> send_all(int socket, std::string_view bytes, std::span<const int> fds) {
  while (!bytes.empty()) {
    const ssize_t count = send_with_fds(socket, bytes, fds);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return lost();
    bytes.remove_prefix(count);
    fds = {};
  }
  return {};
}

Result<gateway::MessageReader::Message> receive(int socket) {
  gateway::MessageReader reader(gateway::Http1Parser::Kind::kResponses, kMaxAnswerBytes);
  std::array<char, 16384> block{};
  std::vector<UniqueFd> unexpected;
  while (true) {
    const ssize_t count = receive_with_fds(socket, block, unexpected);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return lost();
    std::string_view input(block.data(), count);
    if (auto message = EXEAT_TRY(reader.read(input))) return std::move(*message);
  }
}

}  // namespace

std::optional<Client> Client::connect(const Home& home) {
  Result<UniqueFd> socket = connect_unix(home.admin_socket());
  if (!socket) return std::nullopt;
  return Client(std::move(*socket));
}

Result<json::value> Client::call(std::string_view method, std::string_view path,
                                 const json::value& body, std::span<const int> fds) {
  const Secret request = Secret::take(gateway::json_message(
      fmt::format("{} {} HTTP/1.1\r\nHost: exeat", method, path), json::serialize(body)));
  EXEAT_TRY(send_all(socket_.get(), request.reveal(), fds));
  const gateway::MessageReader::Message answer = EXEAT_TRY(receive(socket_.get()));
  json::value parsed = EXEAT_TRY(parse_json(answer.body));
  return Answer{answer.head.status, std::move(parsed)}.take();
}

}  // namespace exeat::admin
