#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "admin/delegation.h"
#include "admin/role.h"
#include "base/file.h"
#include "base/json.h"

namespace exeat::gateway {
class Gateway;
class Login;
}  // namespace exeat::gateway

namespace exeat::admin {

class Console;
class Services;

// Who is calling, for as long as their connection lasts.
struct Caller {
  static Caller of(uid_t user, pid_t process);

  // For the audit log.
  std::string actor;
  pid_t process = 0;
  Role role = Role::kOwner;
  // The launched sandbox that ends when this caller goes, if any.
  std::string leased_sandbox;
  // Likewise the grants that close, and the commands and the sign-in that are given up.
  std::vector<std::string> grants;
  std::vector<std::string> commands;
  std::shared_ptr<gateway::Login> login;
  std::shared_ptr<Console> console;
};

struct Request {
  std::string_view method;
  // The path and the query.
  std::string_view target;
  // JSON or a file's bytes, as the route has it.
  Secret body;
  std::vector<UniqueFd> fds;
};

struct Answer {
  uint16_t status = 200;
  json::value body;
  // If there is one, `text` is sent in place of `body`.
  std::string_view type;
  std::string text;

  // `field` names the member or the parameter that is at fault, if one is.
  static Answer error(uint16_t status, std::string_view message, std::string_view field = {});

  // The body, or the error that it describes.
  Result<json::value> take() &&;
};

// Work that blocks. It runs on a thread of its own, and gives what is left to do on the gateway's.
using Errand = std::function<std::function<Answer()>(const std::stop_token&)>;
// Work that waits for the end of the turn, or for the fleet. It calls its argument once, on the
// gateway's thread.
struct Later {
  explicit Later(std::function<void(const std::function<void(Answer)>&)> work)
      : start(std::move(work)) {}
  std::function<void(const std::function<void(Answer)>&)> start;
};
using Reply = std::variant<Answer, Errand, Later, Delegation>;

// The control API, apart from any socket. `services` is null when no gateway is running.
Reply handle(gateway::Gateway& gateway, Services* services, Caller& caller, Request request);

// For a command that has the home to itself. No delegated route can be called so.
Answer handle_offline(gateway::Gateway& gateway, Caller& caller, Request request);

// Call when a caller's connection has closed.
void hang_up(gateway::Gateway& gateway, const Caller& caller);

}  // namespace exeat::admin
