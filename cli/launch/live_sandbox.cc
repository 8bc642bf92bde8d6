#include "cli/launch/live_sandbox.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/digest.h"
#include "base/encoding.h"
#include "base/home.h"
#include "base/trust_variables.h"
#include "base/unix_socket.h"
#include "cli/launch/transfer.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/host/process.h"

namespace exeat::cli {
namespace {

std::vector<std::string> environment_of(const Facts& facts, const Variables& more) {
  // Whatever comes first stands.
  Variables variables = facts.placeholders;
  variables.insert(more.begin(), more.end());
  variables.insert(facts.variables.begin(), facts.variables.end());
  variables.insert({{"PATH", std::string(launcher::kSystemPath)},
                    {"HOME", launcher::kRootHome},
                    {"USER", "root"},
                    {"LANG", "C.UTF-8"}});
  if (const auto terminal = environment_variable("TERM")) variables.emplace("TERM", *terminal);
  for (const std::string_view name : kTrustVariables) {
    variables.emplace(name, launcher::kTrustBundle);
  }
  std::vector<std::string> environment;
  for (const auto& [name, value] : variables) {
    environment.push_back(fmt::format("{}={}", name, value));
  }
  return environment;
}

json::object result_of(const launcher::Outcome& outcome, const std::string& id, Instant began) {
  const Duration took = std::chrono::floor<Duration>(Instant::clock::now() - began);
  return {{"id", id},
          {"reason", outcome.reason},
          {"exit_status", outcome.status.value_or(kRunFailure)},
          {"duration_ms", took.count()},
          {"output_bytes", outcome.output.bytes},
          {"output_sha256", outcome.output.sha256},
          {"errors_bytes", outcome.errors.bytes},
          {"errors_sha256", outcome.errors.sha256}};
}

}  // namespace

Result<LiveSandbox> LiveSandbox::reach(const Context& context, const std::string& id_or_name) {
  GatewayCalls gateway(context);
  const json::value known =
      EXEAT_TRY(gateway.call("GET", "/v1/sandboxes/" + percent_encode(id_or_name)));
  const std::string id = text_at(known, "id");
  const std::string name = text_at(known, "name");
  Result<UniqueFd> socket = connect_unix(context.home.supervisor_socket(id));
  if (!socket) {
    return fail(
        "{0} has no supervisor here, so it runs elsewhere or has just ended; to cut it off: exeat "
        "sandbox revoke {0}",
        name);
  }
  launcher::SupervisorLink supervisor(std::move(*socket));
  launcher::SupervisorLink::Description description = EXEAT_TRY(supervisor.describe());
  Facts facts = Facts::from(description.facts);
  config::SandboxSettings settings = EXEAT_TRY(config::SandboxSettings::from(facts.settings));
  return LiveSandbox{
      context, std::move(gateway), std::move(supervisor), id,
      name,    std::move(facts),   std::move(settings),   std::move(description.manifest)};
}

Result<launcher::Channel> LiveSandbox::dial() {
  return launcher::Channel(EXEAT_TRY(supervisor.dial()), settings.patience);
}

Result<> LiveSandbox::note(const json::object& event) {
  EXEAT_TRY(gateway.post(id, "events", event));
  return {};
}

Result<launcher::Outcome> LiveSandbox::run(const std::vector<std::string>& arguments,
                                           const Variables& more, const std::string& folder) {
  const launcher::Command command{
      .arguments = arguments,
      .environment = environment_of(facts, more),
      .folder = folder.empty() ? facts.folder() : resolve_path(facts.folder(), folder)};
  UniqueFd channel = EXEAT_TRY(supervisor.dial());
  const json::object request{{"argv", as_texts(arguments)},
                             {"folder", as_text(command.folder)},
                             {"variables", names_of(more)}};
  const json::value started = EXEAT_TRY(gateway.post(id, "commands", request));
  if (const std::string_view secret = view_at(started, "secret"); !secret.empty()) {
    report(
        fmt::format("warning: the command holds the value of {}, so the sandbox will see it; "
                    "leave its variable to the sandbox's shell, as in: sh -c '... $KEY ...'",
                    secret));
  }
  if (!gateway.is_connected()) {
    report(
        "warning: no gateway is running, so the sandbox has no network; start one with: exeat "
        "serve");
  }
  if (on_start) on_start();
  const Instant began = Instant::clock::now();
  launcher::Outcome outcome =
      launcher::relay_command(supervisor, std::move(channel), command,
                              {settings.timeout, settings.output, settings.patience});
  for (const std::string& line : outcome.explanations) report(line);
  json::object result = result_of(outcome, text_at(started, "id"), began);
  if (supervisor.stopped()) result["reason"] = "sandbox_ended";
  const Result<json::value> recorded = gateway.post(id, "command-results", result);
  // The gateway records the end of the commands of a sandbox that it drops.
  if (!recorded && !supervisor.stopped()) {
    report("the command's end is not in the log: " + recorded.error().message);
  }
  return outcome;
}

Result<json::array> LiveSandbox::end(const Ending& ending) {
  EXEAT_TRY(supervisor.close());
  const bool brings_back = ending.brings_files_back && !facts.workspace.empty();
  Result<json::array> changes = brings_back ? bring_workspace_back(*this) : json::array();
  if (!changes && ending.can_be_retried && !launcher::is_misconduct(changes.error()) &&
      supervisor.reopen()) {
    return fail(
        "nothing came back to {}: {}. {} is kept, without a network; try again, or add --discard",
        facts.workspace, changes.error().message, name);
  }
  supervisor.halt();
  json::object request{{"reason", ending.reason}};
  if (ending.status) request["exit_status"] = *ending.status;
  const Result<json::value> recorded = gateway.post(id, "end", request);
  if (!recorded) report("the sandbox's end is not in the log yet: " + recorded.error().message);
  if (changes) return changes;
  return fail("nothing came back to {}: {}", facts.workspace, changes.error().message);
}

void fill_closed_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);  // It gets the lowest free number.
  }
}

}  // namespace exeat::cli
