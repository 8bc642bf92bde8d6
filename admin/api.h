#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/json.h"

namespace exeat::gateway {
class Gateway;
class Login;
}  // namespace exeat::gateway

namespace exeat::admin {

// Who is calling, for as long as their connection lasts.
struct Caller {
  static Caller of(uid_t user, pid_t process);

  // For the audit log.
  std::string actor;
  pid_t process = 0;
  // The launched sandbox that ends when this caller goes, if any.
  std::string leased_sandbox;
  // Likewise the grants that close, and the commands and the sign-in that are given up.
  std::vector<std::string> grants;
  std::vector<std::string> commands;
  std::shared_ptr<gateway::Login> login;
};

struct Request {
  std::string_view method;
  std::string_view path;
  json::value body;
  std::vector<UniqueFd> fds;
};

struct Answer {
  uint16_t status = 200;
  json::value body;

  static Answer error(uint16_t status, std::string_view message);
  // The body, or the error that it describes.
  Result<json::value> take() &&;
};

// The control API, apart from any socket: a command calls it directly when no gateway is running.
Answer handle(gateway::Gateway& gateway, Caller& caller, Request request);

// Call when a caller's connection has closed.
void hang_up(gateway::Gateway& gateway, const Caller& caller);

}  // namespace exeat::admin
