#include "cli/redirect_catcher.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "gateway/net/socket.h"

namespace exeat::cli {
namespace {

constexpr size_t kMaxVisitors = 32;
constexpr size_t kBlockBytes = 8192;

IpAddress loopback() { return *IpAddress::parse("127.0.0.1"); }

std::string_view query_in(std::string_view url) {
  take_until(url, '?');
  return take_until(url, '#');
}

}  // namespace

Result<std::string> RedirectCatcher::listen_anywhere() {
  listener_ = EXEAT_TRY(gateway::listen_tcp({loopback(), 0}));
  const SocketAddress address = gateway::local_address(listener_.get()).value_or(SocketAddress());
  return fmt::format("http://{}/callback", address.to_string());
}

Result<> RedirectCatcher::listen_for(const Url& url) {
  listener_.reset();
  if (url.scheme != Scheme::kHttp || !url.is_loopback()) return {};
  listener_ = EXEAT_TRY(
      gateway::listen_tcp({url.authority.host.address().value_or(loopback()), url.authority.port}));
  return {};
}

void RedirectCatcher::serve(Duration time, const Take& take) {
  std::vector<pollfd> sources{{has_input_ ? STDIN_FILENO : -1, POLLIN}, {listener_.get(), POLLIN}};
  for (const Visitor& visitor : visitors_) sources.push_back({visitor.socket.get(), POLLIN});
  if (poll(sources.data(), sources.size(), static_cast<int>(time.count())) <= 0) return;
  if (sources[0].revents != 0) read_pasted(take);
  if (UniqueFd socket{accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)}) {
    if (visitors_.size() == kMaxVisitors) visitors_.pop_front();
    visitors_.emplace_back().socket = std::move(socket);
  }
  visitors_.remove_if([&take](Visitor& visitor) { return is_done_with(visitor, take); });
}

bool RedirectCatcher::is_done_with(Visitor& visitor, const Take& take) {
  std::array<char, kBlockBytes> block{};
  const ssize_t count = recv(visitor.socket.get(), block.data(), block.size(), 0);
  if (count <= 0) return count == 0 || errno != EAGAIN;
  std::string_view input(block.data(), count);
  const auto message = visitor.reader.read(input);
  if (!message || !*message) return !message;
  const bool is_taken = take(query_in((*message)->head.text));
  const std::string answer = fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain\r\nCache-Control: no-store\r\nConnection: "
      "close\r\n\r\n{}\n",
      is_taken ? "200 OK" : "404 Not Found",
      is_taken ? "exeat has the answer. Close this page, and go back to the terminal."
               : "That is not the sign-in that exeat is waiting for.");
  send(visitor.socket.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
  return true;
}

void RedirectCatcher::read_pasted(const Take& take) {
  std::array<char, kBlockBytes> block{};
  const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
  has_input_ = count > 0;
  if (has_input_) pasted_.append(block.data(), count);
  if (has_input_ && !pasted_.ends_with('\n') && pasted_.size() < kBlockBytes) return;
  const std::string_view line = trim(pasted_);
  if (!line.empty() && !take(query_in(line))) {
    report("that is not where this sign-in ended; paste the whole address from the browser");
  }
  pasted_.clear();
}

}  // namespace exeat::cli
