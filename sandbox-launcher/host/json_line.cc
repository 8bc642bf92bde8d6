#include "sandbox-launcher/host/json_line.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/unix_socket.h"
#include "sandbox-launcher/channel/poller.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxLine = size_t{8} << 20U;

}  // namespace

Result<std::pair<UniqueFd, UniqueFd>> JsonLine::socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail("cannot make a socket: {}; check the limit on open files", errno_text(errno));
  }
  return std::pair(UniqueFd(ends[0]), UniqueFd(ends[1]));
}

bool JsonLine::send(const json::value& message, int fd) const {
  const std::string line = json::serialize(message) + '\n';
  std::span<const int> fds(&fd, fd >= 0 ? 1 : 0);
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = send_with_fds(socket_.get(), rest, fds);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    rest.remove_prefix(count);
    fds = {};
  }
  return true;
}

bool JsonLine::fill() {
  std::array<char, 16384> block{};
  std::vector<UniqueFd> fds;
  const ssize_t count = receive_with_fds(socket_.get(), block, fds);
  if (count <= 0) return count < 0 && can_retry();
  if (!fds.empty()) passed_ = std::move(fds.back());
  incoming_.append({block.data(), static_cast<size_t>(count)});
  return incoming_.size() <= kMaxLine;
}

std::optional<json::value> JsonLine::take() {
  const size_t end = incoming_.view().find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  Result<json::value> message = parse_json(incoming_.view().substr(0, end));
  incoming_.consume(end + 1);
  return message ? std::move(*message) : json::value();
}

std::optional<json::value> JsonLine::receive(std::optional<Instant> deadline) {
  while (!has_passed(deadline)) {
    if (std::optional<json::value> message = take()) return message;
    Poller poller;
    poller.watch_readable(fd());
    poller.wake_at(deadline);
    poller.wait();
    if (poller.readable(fd()) && !fill()) break;
  }
  return std::nullopt;
}

UniqueFd JsonLine::take_fd() { return std::move(passed_); }

}  // namespace exeat::launcher
