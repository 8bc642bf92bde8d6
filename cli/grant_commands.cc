#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/file.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace exeat::cli {
namespace {

// As shells have them.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;
constexpr int kBySignal = 128;

// Passes on the signals that ask for an end, so that the grant lasts exactly as long as the
// command.
int wait_for(pid_t child, const sigset_t& watched) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    const bool asks_for_end = sigwaitinfo(&watched, &signal) > 0 && signal.si_signo != SIGCHLD;
    // What a terminal sends, the command has had too.
    if (asks_for_end && signal.si_code != SI_KERNEL) kill(child, signal.si_signo);
  }
  return WIFSIGNALED(status) ? kBySignal + WTERMSIG(status) : WEXITSTATUS(status);
}

int run_to_end(std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  sigset_t watched;
  sigset_t usual;
  sigemptyset(&watched);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&watched, signal);
  pthread_sigmask(SIG_BLOCK, &watched, &usual);
  for (const int signal : {SIGCHLD, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_DFL));

  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigmask(&settings, &usual);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], nullptr, &settings, arguments.data(), environ);
  posix_spawnattr_destroy(&settings);
  if (error == 0) return wait_for(child, watched);
  report(fmt::format("cannot run {}: {}", words.front(), errno_text(error)));
  return error == ENOENT ? kNotFound : kCannotRun;
}

// The gateway closes the grant when this connection ends, however this process does.
Result<int> grant_for_command(const Context& context, const json::object& request,
                              const std::vector<std::string>& command) {
  Access access = EXEAT_TRY(gain_access(context, IfDraining::kWait));
  if (!access.gateway) {
    return fail("no gateway is running in {}; start it first", context.home.folder);
  }
  const json::value opened = EXEAT_TRY(access.gateway->call("POST", "/v1/grants", request));
  const int status = run_to_end(command);
  const Result<json::value> closed =
      access.gateway->call("DELETE", "/v1/grants/" + text_at(opened, "id"));
  if (!closed) {
    report("warning: the grant is closed, perhaps before the command ended: " +
           closed.error().message);
  }
  return status;
}

}  // namespace

Result<int> grant(const Context& context, const GrantOptions& options) {
  json::object request{{"credential", options.credential},
                       {"sandbox", options.sandbox},
                       {"for_command", !options.command.empty()}};
  if (!options.time.empty()) request["for"] = options.time;
  if (options.uses) request["uses"] = *options.uses;
  if (!options.command.empty()) return grant_for_command(context, request, options.command);

  const json::value opened = EXEAT_TRY(call_api(context, "POST", "/v1/grants", request));
  const std::string count =
      options.uses ? fmt::format(" for {} request{},", *options.uses, options.uses == 1 ? "" : "s")
                   : "";
  return print_outcome(context, opened,
                       fmt::format("{} may use {}{} until {}. To end that: exeat grants close {}",
                                   text_at(opened, "sandbox_name"), options.credential, count,
                                   text_at(opened, "expires"), text_at(opened, "id")));
}

Result<int> grants_list(const Context& context) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"id", "credential", "sandbox_name", "expires", "uses", "for_command", "actor"});
  return print_list(context, EXEAT_TRY(call_api(context, "GET", "/v1/grants")), kColumns);
}

Result<int> grants_close(const Context& context, const std::string& id) {
  const json::value closed =
      EXEAT_TRY(call_api(context, "DELETE", "/v1/grants/" + percent_encode(id)));
  return print_outcome(context, closed, "The grant is closed.");
}

}  // namespace exeat::cli
