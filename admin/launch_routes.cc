// The routes for sandboxes that exeat itself boots.

#include <fmt/ranges.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admin/sandbox_routes.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/json.h"
#include "base/result.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

using gateway::LaunchLog;
using gateway::Sandboxes;
using Keys = std::initializer_list<std::string_view>;

// Those of `keys` that `body` has.
LaunchLog::Details details_in(const json::value& body, Keys keys) {
  LaunchLog::Details details;
  for (const std::string_view key : keys) {
    const json::value* const value = member(body, key);
    if (value == nullptr) continue;
    if (value->is_string()) details.emplace_back(key, text_at(body, key));
    if (value->is_array()) details.emplace_back(key, texts_at(body, key));
    if (const std::optional<int64_t> number = integer_at(body, key)) {
      details.emplace_back(key, *number);
    }
  }
  return details;
}

Result<Sandboxes::Entry*> launched(Call& call) {
  Sandboxes::Entry* const entry = EXEAT_TRY(call.gateway.registry().find(call.subject));
  if (entry->row.kind == gateway::kRemote) return entry;
  if (call.caller.role != Role::kOwner) {
    return call.forbid("sandbox",
                       fail("a token makes this call only for a remote launcher's sandbox"));
  }
  if (call.gateway.sandboxes().serves(entry->row)) return entry;
  return fail("{} runs elsewhere; exeat can only revoke it", entry->row.name);
}

Result<> read_secrets(const json::value& body, Sandboxes::Launch& launch) {
  const json::value* const secrets = member(body, "secrets");
  if (secrets == nullptr || !secrets->is_array()) return {};
  for (const json::value& secret : secrets->get_array()) {
    launch.additions.secrets.push_back({text_at(secret, "env"), texts_at(secret, "hosts")});
    launch.secret_values.push_back(EXEAT_TRY(secret_in(secret)));
  }
  return {};
}

Result<Sandboxes::Launch> read_launch(const json::value& body, pid_t caller) {
  const std::optional<int64_t> supervisor = integer_at(body, "supervisor");
  Sandboxes::Launch launch{
      .supervisor = static_cast<pid_t>(supervisor.value_or(caller)),
      .is_remote = flag_at(body, "remote"),
      .details = details_in(
          body, {"isolation", "accelerator", "backend", "image", "kernel", "network", "start",
                 "snapshot", "parent", "cpus", "memory", "disk", "processes", "variables"}),
      .is_leased = !supervisor && !flag_at(body, "remote"),
      .additions = {.allow = texts_at(body, "allow"), .presets = texts_at(body, "presets")}};
  EXEAT_TRY(read_secrets(body, launch));
  // The row and the record get every preset that applies, by its proper name.
  const auto presets = EXEAT_TRY(config::presets_of(launch.additions));
  launch.additions.presets.clear();
  for (const config::Preset* preset : presets) launch.additions.presets.push_back(preset->name);
  return launch;
}

json::array private_paths(const gateway::Gateway& gateway) {
  const config::Snapshot& config = gateway.config();
  std::vector<std::string> paths{gateway.home().folder, config.file, config.master_key.file};
  if (config.store.postgres) paths.push_back(config.store.postgres->password_file);
  for (const config::Listener& each : config.listeners) paths.push_back(each.identity.key_file);
  if (config.ca) paths.push_back(config.ca->key_file);
  for (const auto& [name, source] : config.cookbook->sources) {
    if (const auto* const file = std::get_if<vault::FileSource>(&source.place)) {
      paths.push_back(file->path);
    }
  }
  std::erase(paths, "");
  return to_json(paths);
}

}  // namespace

Outcome describe_launching(Call& call) {
  const std::string name = text_at(call.body, "profile");
  const auto profile =
      EXEAT_TRY(call.gateway.config().profile(name.empty() ? config::kDefaultProfile : name));
  json::object settings;
  for (const auto& [key, text] : profile->sandbox) settings[key] = text;
  return json::object{
      {"settings", std::move(settings)},
      {"private_paths",
       call.caller.role == Role::kOwner ? private_paths(call.gateway) : json::array()}};
}

Outcome launch_sandbox(Call& call, Sandboxes::Application application, const json::value& body) {
  if (!call.caller.leased_sandbox.empty()) return fail("use one connection for each sandbox");
  const Sandboxes::Launch details = EXEAT_TRY(read_launch(body, call.caller.process));
  application.names = text_at(body, "names");
  if (member(body, "snapshot") != nullptr) {
    application.cause_of_marks = "--from " + text_at(body, "snapshot");
  }
  Sandboxes& sandboxes = call.gateway.sandboxes();
  const auto [entry, token] = EXEAT_TRY(sandboxes.launch(application, details));
  if (details.is_leased) call.caller.leased_sandbox = entry->row.id;
  if (member(body, "command") != nullptr) {
    EXEAT_TRY(sandboxes.launch_log().start_command(*entry, {{"argv", texts_at(body, "command")}},
                                                   call.caller.actor));
  }
  json::object answer = describe_entry(*entry);
  answer["env"] = placeholders_of(*entry);
  if (!token.empty()) answer["token"] = token;
  answer["ca_certificate"] = call.gateway.authorities().trusted_pem();
  return answer;
}

Outcome attach_sandbox(Call& call) {
  std::vector<UniqueFd>& fds = call.request.fds;
  if (fds.size() != 2) return fail("pass two descriptors: the TCP listener and the DNS socket");
  if (call.gateway.is_draining()) return fail("the gateway is shutting down; try again");
  EXEAT_TRY(call.gateway.sandboxes().attach(call.subject, std::move(fds[0]), std::move(fds[1])));
  call.caller.leased_sandbox = call.subject;
  return json::object();
}

Outcome start_command(Call& call) {
  const Sandboxes::Entry& entry = *EXEAT_TRY(launched(call));
  const std::string id = EXEAT_TRY(call.gateway.sandboxes().launch_log().start_command(
      entry, details_in(call.body, {"argv", "folder", "variables"}), call.caller.actor));
  call.caller.commands.push_back(id);
  const gateway::SandboxScanner scanner =
      EXEAT_TRY(call.gateway.sandboxes().launch_log().scanner_for(entry));
  const std::string line = fmt::format("{}", fmt::join(texts_at(call.body, "argv"), " "));
  return json::object{{"id", id}, {"secret", scanner.secret_in(line)}};
}

Outcome end_command(Call& call) {
  const Sandboxes::Entry& entry = *EXEAT_TRY(launched(call));
  const json::value& body = call.body;
  EXEAT_TRY(call.gateway.sandboxes().launch_log().end_command(
      entry, text_at(body, "id"),
      details_in(body, {"reason", "exit_status", "duration_ms", "output_bytes", "output_sha256",
                        "errors_bytes", "errors_sha256"}),
      call.caller.actor));
  return json::object();
}

Outcome note_event(Call& call) {
  const Sandboxes::Entry& entry = *EXEAT_TRY(launched(call));
  const json::value& body = call.body;
  const std::string_view action = view_at(body, "action");
  Sandboxes& sandboxes = call.gateway.sandboxes();
  const bool is_of_files = action == "in" || action == "out";
  if (!is_of_files && action != "paused" && action != "resumed" && action != "snapshot") {
    return fail("the running gateway knows no such event; restart it with this release");
  }
  const policy::Marks marks =
      action == "in" ? policy::Marks(policy::Mark::kPrivate) : policy::Marks();
  const gateway::Cause cause{.text = "files brought in"};
  EXEAT_TRY(sandboxes.mark(entry.row.id, marks, cause));
  const LaunchLog::Details details =
      details_in(body, {"action", "snapshot", "host_path", "sandbox_path", "count", "bytes",
                        "added", "modified", "deleted", "held", "left_out", "unlisted", "error"});
  EXEAT_TRY(sandboxes.launch_log().note(is_of_files ? "files" : "sandbox", entry, details,
                                        call.caller.actor));
  if (entry.settled_marks.has_all(marks)) return json::object();
  // The files go in when this is answered, and by then every gateway must be bound.
  return call.answer_with(Later([&gateway = call.gateway, id = entry.row.id, marks,
                                 cause](const std::function<void(Answer)>& answer) {
    gateway.mark(id, marks, cause, [answer](const Result<>& bound) {
      answer(bound ? Answer{200, json::object()} : Answer::error(503, bound.error().message));
    });
  }));
}

Outcome screen_files(Call& call) {
  const Sandboxes::Entry& entry = *EXEAT_TRY(launched(call));
  const gateway::SandboxScanner scanner =
      EXEAT_TRY(call.gateway.sandboxes().launch_log().scanner_for(entry));
  json::array secrets;
  for (const std::string& piece : texts_at(call.body, "pieces")) {
    std::optional<std::string> bytes = from_base64(piece);
    if (!bytes) return fail("a piece is not in base64");
    secrets.emplace_back(scanner.secret_in(Secret::take(std::move(*bytes)).reveal()));
  }
  return json::object{{"secrets", std::move(secrets)}, {"has_secrets", scanner.has_secrets()}};
}

Outcome cut_off_sandbox(Call& call) {
  call.gateway.sandboxes().cut_off(*EXEAT_TRY(launched(call)));
  return json::object();
}

Outcome end_sandbox(Call& call) {
  const json::value& body = call.body;
  if (call.caller.role != Role::kOwner) EXEAT_TRY(launched(call));
  EXEAT_TRY(call.gateway.sandboxes().finish(call.subject, text_at(body, "reason"),
                                            integer_at(body, "exit_status"), call.caller.actor));
  return json::object();
}

}  // namespace exeat::admin
