#include "cli/launch/gateway_calls.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "cli/access.h"

namespace exeat::cli {
namespace {

// A gateway that hangs must not keep the supervisor from its sandbox.
constexpr timeval kCallLimit{.tv_sec = 10};

bool has_gone(const admin::Client& client) {
  pollfd entry{.fd = client.fd(), .events = POLLIN};
  return poll(&entry, 1, 0) > 0;
}

std::string path_of(const std::string& sandbox, std::string_view action) {
  return fmt::format("/v1/sandboxes/{}/{}", sandbox, action);
}

}  // namespace

Result<json::value> GatewayCalls::call(std::string_view method, std::string_view path,
                                       const json::value& body) {
  if (!client_ || has_gone(*client_)) {
    Access access = EXEAT_TRY(gain_access(context_, IfDraining::kUse));
    client_ = std::move(access.gateway);
  }
  return client_ ? client_->call(method, path, body) : call_api(context_, method, path, body);
}

Result<json::value> GatewayCalls::post(const std::string& sandbox, std::string_view action,
                                       const json::value& body) {
  return call("POST", path_of(sandbox, action), body);
}

// The remover is this very file, even if it has been replaced since.
SupervisorGateway::SupervisorGateway(const Context& context)
    : home_(context.home),
      self_{.arguments = {"/proc/self/exe"},
            .environment = launcher::own_variables({"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"})} {
  self_.environment.push_back("EXEAT_HOME=" + home_.folder);
}

Result<int> SupervisorGateway::watch() {
  if (!client_ || has_gone(*client_)) client_ = admin::Client::connect(home_);
  if (!client_) return fail("the gateway has gone; see why in {}", home_.gateway_log());
  setsockopt(client_->fd(), SOL_SOCKET, SO_RCVTIMEO, &kCallLimit, sizeof kCallLimit);
  return client_->fd();
}

Result<int> SupervisorGateway::attach(const std::string& id, int listener, int resolver) {
  return post(id, "attach", json::object(), std::array{listener, resolver});
}

void SupervisorGateway::end(const std::string& id, std::string_view reason) {
  // A gateway that misses this ends the sandbox anyway, on finding its supervisor gone.
  static_cast<void>(
      post(id, "end", json::object{{"reason", reason}, {"exit_status", kRunFailure}}));
}

launcher::Program SupervisorGateway::remover(const std::string& id, std::string_view reason) const {
  launcher::Program program = self_;
  program.arguments.insert(program.arguments.end(),
                           {"sandbox", "rm", id, "--reason", std::string(reason)});
  return program;
}

Result<int> SupervisorGateway::post(const std::string& id, std::string_view action,
                                    const json::value& body, std::span<const int> fds) {
  const int connection = EXEAT_TRY(watch());
  const Result<json::value> answer = client_->call("POST", path_of(id, action), body, fds);
  if (answer) return connection;
  client_.reset();
  return answer.error();
}

}  // namespace exeat::cli
