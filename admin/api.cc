#include "admin/api.h"

#include <pwd.h>

#include <array>

#include "admin/routes.h"
#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

struct Route {
  std::string_view method;
  std::string_view path;
  Outcome (*handler)(Call&);
};

// All that the control socket can do.
constexpr auto kRoutes = std::to_array<Route>({
    {"GET", "/v1/gateway", describe_gateway},
    {"POST", "/v1/gateway/reload", reload},
    {"POST", "/v1/gateway/give-way", give_way},
    {"GET", "/v1/ca", describe_ca},
    {"POST", "/v1/ca/rotate", rotate_ca},
    {"GET", "/v1/secrets", list_secrets},
    {"PUT", "/v1/secrets/*", set_secret},
    {"DELETE", "/v1/secrets/*", remove_secret},
    {"POST", "/v1/secrets", import_secrets},
    {"GET", "/v1/secrets/*/versions", list_versions},
    {"POST", "/v1/secrets/*/rollback", roll_back_secret},
    {"POST", "/v1/vault/rotate-key", rotate_master_key},
    {"POST", "/v1/vault/backup", back_up},
    {"GET", "/v1/grants", list_grants},
    {"POST", "/v1/grants", open_grant},
    {"DELETE", "/v1/grants/*", close_grant},
    {"POST", "/v1/login", start_login},
    {"GET", "/v1/login", describe_login},
    {"POST", "/v1/login/answer", answer_login},
    {"GET", "/v1/sandboxes", list_sandboxes},
    {"POST", "/v1/sandboxes", add_sandbox},
    {"POST", "/v1/sandboxes/*/attach", attach_sandbox},
    {"POST", "/v1/sandboxes/*/revoke", revoke_sandbox},
    {"GET", "/v1/sandboxes/*", show_sandbox},
    {"GET", "/v1/launching", describe_launching},
    {"POST", "/v1/sandboxes/*/commands", start_command},
    {"POST", "/v1/sandboxes/*/command-results", end_command},
    {"POST", "/v1/sandboxes/*/events", note_event},
    {"POST", "/v1/sandboxes/*/screen", screen_files},
    {"POST", "/v1/sandboxes/*/cut-off", cut_off_sandbox},
    {"POST", "/v1/sandboxes/*/end", end_sandbox},
});

// Gives what stood for the *.
std::optional<std::string> match(std::string_view pattern, std::string_view path) {
  std::string subject;
  while (!pattern.empty()) {
    const std::string_view wanted = take_until(pattern, '/');
    const std::string_view segment = take_until(path, '/');
    if (wanted == "*") {
      subject = percent_decode(segment);
    } else if (wanted != segment) {
      return std::nullopt;
    }
  }
  if (!path.empty()) return std::nullopt;
  return subject;
}

void abandon_command(gateway::Gateway& gateway, const std::string& id, std::string_view actor) {
  gateway::LaunchLog& log = gateway.sandboxes().launch_log();
  const std::string* const sandbox = log.sandbox_of(id);
  const auto entry = gateway.registry().find(sandbox != nullptr ? *sandbox : "");
  if (!entry) return;
  if (const Result<> ended = log.end_command(**entry, id, {{"reason", "abandoned"}}, actor);
      !ended) {
    report(ended.error().message);
  }
}

}  // namespace

Caller Caller::of(uid_t user, pid_t process) {
  std::array<char, 4096> strings{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(user, &entry, strings.data(), strings.size(), &found);
  return {found != nullptr ? found->pw_name : fmt::format("uid {}", user), process};
}

Answer Answer::error(uint16_t status, std::string_view message) {
  return {status, json::object{{"error", json::object{{"message", message}}}}};
}

Result<json::value> Answer::take() && {
  if (status == 200) return std::move(body);
  const json::value* const error = member(body, "error");
  return Error{error != nullptr ? text_at(*error, "message") : "the gateway gave no reason"};
}

Answer handle(gateway::Gateway& gateway, Caller& caller, Request request) {
  for (const Route& route : kRoutes) {
    std::optional<std::string> subject = match(route.path, request.path);
    if (!subject || route.method != request.method) continue;
    Call call{gateway, caller, request, std::move(*subject)};
    Outcome outcome = route.handler(call);
    return outcome ? Answer{200, std::move(*outcome)} : Answer::error(400, outcome.error().message);
  }
  return Answer::error(404, "the running gateway has no such call; restart it with this release");
}

void hang_up(gateway::Gateway& gateway, const Caller& caller) {
  for (const std::string& id : caller.grants) {
    if (!gateway.grants().rows().contains(id)) continue;
    const Result<> closed = gateway.grants().close(id, "abandoned", caller.actor);
    if (!closed) report(closed.error().message);
  }
  for (const std::string& id : caller.commands) abandon_command(gateway, id, caller.actor);
  if (caller.leased_sandbox.empty() || !gateway.registry().find(caller.leased_sandbox)) return;
  const Result<> finished =
      gateway.sandboxes().finish(caller.leased_sandbox, "abandoned", {}, caller.actor);
  if (!finished) report(finished.error().message);
}

}  // namespace exeat::admin
