#include "admin/api.h"

#include <fmt/format.h>
#include <pwd.h>

#include <array>

#include "admin/description.h"
#include "admin/route_table.h"
#include "admin/routes.h"
#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

// Gives what stood for the {variable}.
std::optional<std::string> match(std::string_view pattern, std::string_view path) {
  std::string subject;
  while (!pattern.empty()) {
    const std::string_view wanted = take_until(pattern, '/');
    const std::string_view segment = take_until(path, '/');
    if (wanted.starts_with('{') && !segment.empty()) {
      subject = percent_decode(segment);
    } else if (wanted != segment) {
      return std::nullopt;
    }
  }
  if (!path.empty()) return std::nullopt;
  return subject;
}

Answer forbidden(const Route& route, Role role) {
  std::vector<std::string_view> names;
  for (const Role each : kTokenRoles) {
    if (is_among(each, route.roles)) names.push_back(name_of(each));
  }
  if (names.empty()) {
    return Answer::error(403, "this call is served only on the home's admin.sock; make it there");
  }
  return Answer::error(403, fmt::format("the role {} may not make this call; use a token of: {}",
                                        name_of(role), fmt::join(names, ", ")));
}

Reply follow(const Route& route, Call call, std::string_view query) {
  if (call.caller.role != Role::kOwner && !is_among(call.caller.role, route.roles)) {
    return forbidden(route, call.caller.role);
  }
  Result<json::value, Fault> arguments =
      read_arguments(route.method, route.path, query, call.request.body.reveal());
  if (!arguments) return Answer::error(400, arguments.error().message, arguments.error().field);
  call.body = std::move(*arguments);
  if (route.path.find("{sandbox}") != std::string_view::npos) {
    const auto sandbox = call.gateway.registry().find(call.subject);
    if (!sandbox) return Answer::error(404, sandbox.error().message, "sandbox");
    call.subject = (*sandbox)->row.id;
  }
  Outcome outcome = route.handler(call);
  if (!outcome) return Answer::error(call.status, outcome.error().message, call.field);
  return call.reply ? std::move(*call.reply) : Answer{200, std::move(*outcome)};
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

Answer Answer::error(uint16_t status, std::string_view message, std::string_view field) {
  json::object error{{"message", as_text(message)}};
  if (!field.empty()) error["field"] = as_text(field);
  return {status, json::object{{"error", std::move(error)}}};
}

Result<json::value> Answer::take() && {
  if (status == 200) return std::move(body);
  const json::value* const error = member(body, "error");
  return Error{error != nullptr ? text_at(*error, "message") : "the gateway gave no reason"};
}

Reply handle(gateway::Gateway& gateway, Services* services, Caller& caller, Request request) {
  std::string_view query = request.target;
  const std::string_view path = take_until(query, '?');
  std::vector<std::string_view> methods;
  for (const Route& route : routes()) {
    std::optional<std::string> subject = match(route.path, path);
    if (!subject) continue;
    if (route.method == request.method) {
      return follow(route, {gateway, services, caller, request, {}, std::move(*subject)}, query);
    }
    methods.push_back(route.method);
  }
  if (!methods.empty()) {
    return Answer::error(405, fmt::format("this path takes only {}", fmt::join(methods, ", ")));
  }
  return Answer::error(404,
                       "the running gateway has no such call; see /v1/openapi.json, or restart it "
                       "with a later release");
}

Answer handle_offline(gateway::Gateway& gateway, Caller& caller, Request request) {
  Reply reply = handle(gateway, nullptr, caller, std::move(request));
  if (const Errand* const errand = std::get_if<Errand>(&reply)) return (*errand)({})();
  if (const Later* const later = std::get_if<Later>(&reply)) {
    // With no loop, and no fleet to follow, this is all that anything can wait for.
    Answer given;
    later->start([&given](Answer answer) { given = std::move(answer); });
    gateway.registrations().settle();
    return given;
  }
  return std::get<Answer>(std::move(reply));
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
