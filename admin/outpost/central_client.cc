#include "admin/outpost/central_client.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/ascii.h"
#include "gateway/http/message_reader.h"
#include "gateway/net/socket.h"

namespace exeat::admin {
namespace {

using Status = tls::Session::Status;

constexpr size_t kMaxCentralAnswerBytes = size_t{256} << 20U;
constexpr size_t kMaxTokenFileBytes = 4096;
constexpr std::chrono::seconds kCentralPatience{30};

Result<> await(int socket, short events) {
  pollfd entry{.fd = socket, .events = events};
  if (poll(&entry, 1, static_cast<int>(Duration(kCentralPatience).count())) != 0) return {};
  return fail("it was silent for {} s", kCentralPatience.count());
}

}  // namespace

Result<Answer> CentralClient::call(std::string_view method, std::string_view target,
                                   std::string_view body) {
  Result<Answer> answer = try_call(method, target, body);
  if (answer && answer->status == 200) return answer;
  // A gateway closes the connection after some refusals, and may not have yet.
  if (!answer || answer->status == 401) socket_.reset();
  if (answer) return answer;
  return fail("the central gateways gave no answer; check `central` in the config: {}",
              answer.error().message);
}

Result<Answer> CentralClient::try_call(std::string_view method, std::string_view target,
                                       std::string_view body) {
  if (!socket_ || gateway::has_unread_input(socket_.get())) EXEAT_TRY(connect());
  const Secret head = Secret::join({method, " ", target, " HTTP/1.1\r\n", fields_.reveal()});
  const Secret request = Secret::take(gateway::json_message(head.reveal(), body));
  if (!session_->write(request.reveal(), unsent_)) return Error{session_->failure()};
  gateway::MessageReader reader(gateway::Http1Parser::Kind::kResponses, kMaxCentralAnswerBytes);
  std::array<char, 16384> block{};
  while (true) {
    EXEAT_TRY(flush());
    std::string_view input = unread_.view();
    const tls::Session::Read read = session_->read(input, block, unsent_);
    unread_.consume(unread_.size() - input.size());
    std::string_view plain(block.data(), read.size);
    if (const auto message = EXEAT_TRY(reader.read(plain))) {
      Result<json::value> parsed = parse_json(message->body);
      if (!parsed) return fail("the answer is not JSON, so that is no `mode: api` listener");
      return Answer{message->head.status, std::move(*parsed)};
    }
    if (read.status == Status::kNeedsInput) {
      EXEAT_TRY(receive());
    } else if (read.status != Status::kOk) {
      return Error{session_->failure()};
    }
  }
}

Result<> CentralClient::connect() {
  auto [socket, way] = EXEAT_TRY(dial_());
  const config::Central& central = way->central();
  const Secret file = Secret::take(EXEAT_TRY(read_file(central.token_file, kMaxTokenFileBytes)));
  const std::string_view token = trim(without_bom(file.reveal()));
  if (token.empty() || !is_token(token)) {
    return fail(
        "{} is to hold only what `exeat token create NAME --role launcher` prints, in UTF-8",
        central.token_file);
  }
  fields_ = Secret::join(
      {"Host: ", central.api.authority.to_string(0), "\r\nAuthorization: Bearer ", token});
  session_ = EXEAT_TRY(way->session_for(central.api));
  socket_ = std::move(socket);
  unsent_.clear();
  unread_.clear();
  while (true) {
    std::string_view input = unread_.view();
    const Status status = session_->handshake(input, unsent_);
    unread_.consume(unread_.size() - input.size());
    if (status == Status::kOk) return {};
    if (status != Status::kNeedsInput) return Error{session_->failure()};
    EXEAT_TRY(flush());
    EXEAT_TRY(receive());
  }
}

Result<> CentralClient::flush() {
  while (!unsent_.empty()) {
    EXEAT_TRY(await(socket_.get(), POLLOUT));
    const ssize_t count = send(socket_.get(), unsent_.view().data(), unsent_.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return Error{errno_text(errno)};
    if (count > 0) unsent_.consume(count);
  }
  return {};
}

Result<> CentralClient::receive() {
  EXEAT_TRY(await(socket_.get(), POLLIN));
  std::array<char, 16384> block{};
  const ssize_t count = recv(socket_.get(), block.data(), block.size(), 0);
  if (count == 0) return fail("it hung up");
  if (count < 0 && errno != EAGAIN && errno != EINTR) return Error{errno_text(errno)};
  if (count > 0) unread_.append({block.data(), static_cast<size_t>(count)});
  return {};
}

}  // namespace exeat::admin
