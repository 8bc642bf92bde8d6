#include "cli/on_demand_gateway.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "cli/access.h"
#include "config/load.h"

namespace exeat::cli {
namespace {

constexpr size_t kMaxStartupText = 65536;
// A gateway that was just started can be asked to give way before we reach it.
constexpr int kMaxStarts = 3;

// Runs in a child, so it makes only calls that are safe after fork().
[[noreturn]] void become_gateway(char* const* arguments, int messages) {
  // Forking again makes the gateway nobody's child: it must outlive this run.
  if (fork() != 0) _exit(0);
  const int nothing = open("/dev/null", O_RDWR);
  dup2(messages, STDERR_FILENO);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  closefrom(STDERR_FILENO + 1);
  execv(arguments[0], arguments);
  _exit(kFailure);
}

// Returns what the gateway said until it had either detached or failed.
Result<std::string> start_gateway(const Context& context) {
  std::vector<std::string> words{canonical_path("/proc/self/exe"), "serve", "--on-demand",
                                 "--config", context.config_file};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> ends{-1, -1};
  const bool piped = pipe2(ends.data(), O_CLOEXEC) == 0;
  const UniqueFd reading(ends[0]);
  UniqueFd writing(ends[1]);
  const pid_t child = piped ? fork() : -1;
  if (child < 0) return fail("cannot start a gateway: {}; check ulimit", errno_text(errno));
  if (child == 0) become_gateway(arguments.data(), writing.get());
  writing.reset();
  waitpid(child, nullptr, 0);
  return read_all(reading.get(), "the gateway's messages", kMaxStartupText);
}

std::string_view without_prefix(std::string_view line) {
  constexpr std::string_view kPrefix = "exeat: ";
  return line.starts_with(kPrefix) ? line.substr(kPrefix.size()) : line;
}

// A gateway that nobody started has nobody to reload it, so each run sees to that. One that an
// operator runs changes only when told to.
Result<> catch_up_with_config(admin::Client& gateway) {
  const json::value about = EXEAT_TRY(gateway.call("GET", "/v1/gateway"));
  const auto on_disk = config::revision_of(text_at(about, "config"));
  if (on_disk && *on_disk == text_at(about, "revision")) return {};
  if (flag_at(about, "on_demand")) {
    EXEAT_TRY(gateway.call("POST", "/v1/gateway/reload"));
  } else {
    report("warning: the config has changed since the gateway read it; `exeat reload` applies it");
  }
  return {};
}

}  // namespace

Result<admin::Client> connect_or_start_gateway(const Context& context) {
  EXEAT_TRY(set_up_home(context));
  std::string said;
  for (int starts = 0; starts <= kMaxStarts; ++starts) {
    Access access = EXEAT_TRY(gain_access(context, IfDraining::kWait));
    if (!access.gateway && !said.empty()) return Error{std::string(without_prefix(trim(said)))};
    for (std::string_view rest = said; !rest.empty();) {
      report(without_prefix(take_until(rest, '\n')));
    }
    if (access.gateway) {
      EXEAT_TRY(catch_up_with_config(*access.gateway));
      return std::move(*access.gateway);
    }
    access.lock.reset();
    said = EXEAT_TRY(start_gateway(context));
  }
  return fail("the gateway stops as soon as it starts; run `exeat serve` to see why");
}

}  // namespace exeat::cli
