// The two commands that run one of the user's.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/file.h"
#include "base/json.h"
#include "base/result.h"
#include "base/text.h"
#include "cli/access.h"
#include "cli/launch/launch.h"
#include "cli/launch/run_summary.h"
#include "cli/launch/transfer.h"

namespace exeat::cli {
namespace {

void print_summary(const LiveSandbox& sandbox, WallTime started) {
  const Result<bool> is_remote = is_a_launchers(sandbox.context);
  const Result<std::string> summary =
      is_remote && *is_remote ? Result<std::string>("The central gateways have its records")
                              : summarize_sandbox(sandbox.context.home, sandbox.id, started);
  if (!summary) {
    report(summary.error().message);
    return;
  }
  const std::string line =
      fmt::format("{}. Details: exeat log --sandbox {}\n", *summary, printable(sandbox.name));
  // The command's own status matters more than a line that nobody reads.
  static_cast<void>(signal(SIGPIPE, SIG_IGN));
  static_cast<void>(write_all(STDERR_FILENO, line, "standard error"));
}

void report_changes(const json::array& changes, const std::string& folder) {
  const size_t applied = count_applied(changes);
  if (applied > 0) {
    report(fmt::format("{} change{} applied to {}", applied, applied == 1 ? "" : "s", folder));
  }
}

// They close with the connection to the gateway, however this process ends.
Result<std::vector<std::string>> open_grants(LiveSandbox& sandbox,
                                             const std::vector<std::string>& credentials) {
  std::vector<std::string> ids;
  for (const std::string& credential : credentials) {
    if (!sandbox.gateway.is_connected()) {
      return fail("no gateway is running in {}; start it first", sandbox.context.home.folder);
    }
    const json::object request{
        {"credential", as_text(credential)}, {"sandbox", sandbox.id}, {"for_command", true}};
    ids.push_back(text_at(EXEAT_TRY(sandbox.gateway.call("POST", "/v1/grants", request)), "id"));
  }
  return ids;
}

}  // namespace

Result<int> run(const Context& context, const LaunchOptions& options) {
  fill_closed_streams();
  const WallTime started = wall_now();
  LiveSandbox sandbox = EXEAT_TRY(launch(context, options, false));
  const Result<launcher::Outcome> ran = sandbox.run(options.command, {}, "");
  if (!ran) report(ran.error().message);
  const launcher::Outcome outcome = ran ? *ran : launcher::Outcome{.reason = "failed"};
  int status = outcome.status.value_or(kRunFailure);
  if (!sandbox.supervisor.stopped()) {
    const Result<json::array> changes =
        sandbox.end({outcome.reason, status, outcome.reason != "failed"});
    if (changes) {
      report_changes(*changes, sandbox.facts.workspace);
      if (has_losses(*changes)) status = kRunFailure;
    } else {
      report(changes.error().message);
      status = kRunFailure;
    }
  }
  // Whoever keeps a pool has guests that run on anyway, and would not wait for this one's memory.
  if (sandbox.settings.pool == 0 || sandbox.supervisor.stopped()) sandbox.supervisor.leave();
  if (outcome.reason == "failed" && !sandbox.facts.workspace.empty()) {
    report("the workspace may lack the sandbox's changes; see: exeat log --sandbox " +
           sandbox.name);
  }
  print_summary(sandbox, started);
  return status;
}

Result<int> sandbox_exec(const Context& context, const ExecOptions& options) {
  fill_closed_streams();
  const Variables variables = EXEAT_TRY(named_variables(options.variables));
  LiveSandbox sandbox = EXEAT_TRY(LiveSandbox::reach(context, options.sandbox));
  sandbox.settings =
      EXEAT_TRY(config::SandboxSettings::from(overlay(sandbox.facts.settings, options.settings)));
  EXEAT_TRY(refuse_secrets(sandbox, variables));
  const std::vector<std::string> grants = EXEAT_TRY(open_grants(sandbox, options.grants));
  const auto tell = [&options](std::string_view line) {
    constexpr int kReport = 3;
    if (options.reports) {
      static_cast<void>(write_all(kReport, fmt::format("{}\n", line), "the report"));
    }
  };
  sandbox.on_start = [&tell] { tell("started"); };
  const launcher::Outcome outcome =
      EXEAT_TRY(sandbox.run(options.command, variables, options.folder));
  tell(sandbox.supervisor.stopped() ? "sandbox_ended" : outcome.reason);
  // One that cannot be closed has been, with its gateway or its sandbox.
  for (const std::string& id : grants) {
    static_cast<void>(sandbox.gateway.call("DELETE", "/v1/grants/" + id));
  }
  if (outcome.has_lied) {
    EXEAT_TRY(sandbox.end({.reason = "failed", .status = kRunFailure, .brings_files_back = false}));
    sandbox.supervisor.leave();
    report("the sandbox was ended");
  }
  return outcome.status.value_or(kRunFailure);
}

}  // namespace exeat::cli
