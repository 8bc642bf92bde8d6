#include "admin/outpost/outpost.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/unix_socket.h"
#include "config/load.h"
#include "gateway/http/message_reader.h"
#include "gateway/identity/process_identity.h"

namespace exeat::admin {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxCallBytes = size_t{64} << 20U;
// A gateway closes a connection that is idle for five minutes, and with it the caller's grants.
constexpr Duration kTimeBetweenSigns = 1min;

bool send_whole(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    pollfd entry{.fd = socket, .events = POLLOUT};
    poll(&entry, 1, -1);
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace

struct Outpost::Dial {
  gateway::Route route;
  std::optional<gateway::Dialer> dialer;
  std::optional<gateway::Timer> deadline;
  bool is_over = false;
};

Result<std::unique_ptr<Outpost>> Outpost::open(gateway::EventLoop& loop, gateway::HomeLock lock,
                                               std::shared_ptr<const config::Snapshot> config,
                                               bool is_on_demand) {
  auto outpost = std::make_unique<Outpost>(loop, std::move(lock), is_on_demand);
  Outpost& self = *outpost;
  EXEAT_TRY(self.use(std::move(config)));
  UniqueFd listener = EXEAT_TRY(listen_unix(self.lock_.home().admin_socket()));
  self.acceptor_.emplace(loop, std::move(listener), [&self](UniqueFd socket) {
    const auto passed = std::make_shared<UniqueFd>(std::move(socket));
    self.errands_.run("callers", [&self, passed] {
      ++self.callers_;
      self.serve(std::move(*passed));
      --self.callers_;
    });
  });
  self.errands_.run("sweep", [&self] { self.keep_sweeping(); });
  return outpost;
}

Outpost::Outpost(gateway::EventLoop& loop, gateway::HomeLock lock, bool is_on_demand)
    : loop_(loop),
      lock_(std::move(lock)),
      is_on_demand_(is_on_demand),
      ledger_(lock_.home()),
      relay_(loop) {}

Outpost::~Outpost() {
  if (acceptor_) unlink(lock_.home().admin_socket().c_str());
  acceptor_.reset();
  errands_.stop();
}

Result<> Outpost::reload() {
  auto next = EXEAT_TRY(config::load(config()->file));
  if (!next->central) {
    return fail(
        "`central` cannot be removed while it is in use; put it back, or end the sandboxes");
  }
  return use(std::move(next));
}

Result<> Outpost::use(std::shared_ptr<const config::Snapshot> config) {
  relay_.use(ways_.emplace_back(EXEAT_TRY(gateway::WayToCentral::open(loop_, config))));
  const std::scoped_lock lock(mutex_);
  config_ = std::move(config);
  return {};
}

std::shared_ptr<const config::Snapshot> Outpost::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

void Outpost::serve(UniqueFd caller) {
  const std::stop_callback wake(errands_.stopping(), [&] { shutdown(caller.get(), SHUT_RDWR); });
  CentralClient central([this] { return dial(); });
  gateway::MessageReader reader(gateway::Http1Parser::Kind::kRequests, kMaxCallBytes);
  std::array<char, 16384> block{};
  std::vector<UniqueFd> fds;
  while (true) {
    pollfd entry{.fd = caller.get(), .events = POLLIN};
    if (poll(&entry, 1, static_cast<int>(kTimeBetweenSigns.count())) == 0) {
      if (central.is_connected()) static_cast<void>(central.call("GET", "/v1/caller", "null"));
      continue;
    }
    const ssize_t count = receive_with_fds(caller.get(), block, fds);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count <= 0) return;
    for (std::string_view input(block.data(), count); !input.empty();) {
      auto read = reader.read(input);
      if (!read) return;
      auto& message = *read;
      if (!message) break;
      Result<Answer> answer =
          handle({message->head.method, message->head.text, Secret::take(std::move(message->body)),
                  std::exchange(fds, {})},
                 central);
      if (!answer) answer = Answer::error(502, answer.error().message);
      const std::string line = fmt::format("HTTP/1.1 {} ", answer->status);
      if (!send_whole(caller.get(), gateway::json_message(line, json::serialize(answer->body)))) {
        return;
      }
    }
  }
}

// What the gateways do not take now is tried again.
void Outpost::keep_sweeping() {
  while (pause_for(1s, errands_.stopping())) {
    CentralClient central([this] { return dial(); });
    for (const std::string& id : ledger_.ids()) {
      const Result<Ledger::Line> line = ledger_.find(id);
      if (!line || gateway::is_running(line->supervisor)) continue;
      unlink(lock_.home().supervisor_socket(id).c_str());
      if (!end(id, R"({"reason":"abandoned"})", central)) break;
    }
  }
}

Result<> Outpost::on_loop(std::function<void(std::function<void(Result<>)>)> work) {
  const auto done = std::make_shared<std::promise<Result<>>>();
  std::future<Result<>> outcome = done->get_future();
  loop_.post([work = std::move(work), done] {
    work([done](Result<> result) { done->set_value(std::move(result)); });
  });
  while (outcome.wait_for(100ms) != std::future_status::ready) {
    if (errands_.stopping().stop_requested()) return fail("the launcher is shutting down");
  }
  return outcome.get();
}

Result<std::pair<UniqueFd, CentralClient::Way>> Outpost::dial() {
  const auto made = std::make_shared<std::pair<UniqueFd, CentralClient::Way>>();
  EXEAT_TRY(on_loop([this, made](const std::function<void(Result<>)>& done) {
    std::erase_if(dials_, [](const std::unique_ptr<Dial>& each) { return each->is_over; });
    Dial& dial = *dials_.emplace_back(std::make_unique<Dial>());
    const CentralClient::Way& way = made->second = ways_.back();
    dial.route = gateway::WayToCentral::route_to(way->central().api);
    const auto finish = [&dial, done](Result<> outcome) {
      if (!std::exchange(dial.is_over, true)) done(std::move(outcome));
    };
    dial.deadline.emplace(loop_, [finish] { finish(fail("it cannot be reached in time")); })
        .start(way->network->config->timeouts.connect);
    dial.dialer.emplace(*way->network, dial.route,
                        [&dial, made, finish](Result<UniqueFd, gateway::Denial> socket) {
                          if (socket && !dial.is_over) made->first = std::move(*socket);
                          finish(socket ? Result<>() : fail("the call {}", socket.error().message));
                        });
  }));
  return std::move(*made);
}

}  // namespace exeat::admin
