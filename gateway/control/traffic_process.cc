#include "gateway/control/traffic_process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/spawn.h"
#include "base/thread.h"
#include "base/unix_socket.h"
#include "gateway/traffic/process.h"

namespace exeat::gateway {
namespace {

// Those that libraries are loaded by. A path in the config may need some home, and is never opened.
std::vector<std::string> environment_for_traffic() {
  std::vector<std::string> variables{"HOME=/"};
  for (const char* const name : {"LD_LIBRARY_PATH", "OPENSSL_CONF", "OPENSSL_MODULES",
                                 "ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    if (const auto value = environment_variable(name)) {
      variables.push_back(fmt::format("{}={}", name, *value));
    }
  }
  return variables;
}

}  // namespace

Result<std::unique_ptr<TrafficProcess>> TrafficProcess::start(const HomeLock& lock,
                                                              bool has_own_session) {
  std::pair<UniqueFd, UniqueFd> channel = EXEAT_TRY(unix_pair());
  std::pair<UniqueFd, UniqueFd> messages = EXEAT_TRY(unix_pair());
  const int theirs = messages.second.get();
  const Result<pid_t, std::errc> pid = Spawner().start(
      {.program = "/proc/self/exe",
       .words = {std::string(kTrafficProcessName)},
       .environment = as_environment(environment_for_traffic()),
       .descriptors = {theirs, theirs, theirs, channel.second.get(), lock.descriptor()},
       .company = has_own_session ? Spawning::Company::kOwnSession : Spawning::Company::kOurs,
       .is_deaf = true});
  if (!pid) {
    return fail("cannot start the traffic process: {}; check ulimit, and that /proc is mounted",
                errno_text(static_cast<int>(pid.error())));
  }
  return std::make_unique<TrafficProcess>(*pid, std::move(channel.first),
                                          std::move(messages.first));
}

TrafficProcess::TrafficProcess(pid_t pid, UniqueFd socket, UniqueFd messages)
    : pid_(pid),
      messages_(std::move(messages)),
      channel_(std::move(socket), FrameReader::Descriptors::kDrop) {}

void TrafficProcess::watch() {
  watcher_ = start_thread("exeat-watcher", [this](const std::stop_token&) {
    relay_messages();
    await_end();
  });
}

TrafficProcess::~TrafficProcess() {
  is_dismissed_ = true;
  channel_.close();
  watcher_ = {};
  waitpid(pid_, nullptr, 0);
}

void TrafficProcess::abandon(std::string_view why) const {
  // If it is ending by itself, then the watcher has the better story.
  std::this_thread::sleep_for(Duration(100));
  kill(pid_, SIGKILL);
  die(fmt::format("the traffic process has failed, so the gateway stops: {}", why));
}

void TrafficProcess::relay_messages() {
  constexpr std::string_view kPrefix = "exeat: ";
  std::array<char, 8192> block{};
  for (ssize_t count = 0; (count = ::read(messages_.get(), block.data(), block.size())) > 0;) {
    for (std::string_view rest(block.data(), count); !rest.empty();) {
      const std::string_view line = take_until(rest, '\n');
      report(line.substr(line.starts_with(kPrefix) ? kPrefix.size() : 0));
    }
  }
}

// It is left unreaped, so that abandon() cannot hit another.
void TrafficProcess::await_end() {
  siginfo_t end{};
  waitid(P_PID, pid_, &end, WEXITED | WNOWAIT);
  if (is_dismissed_) return;
  die(fmt::format("the traffic process has ended {} {}, so the gateway stops; start it again",
                  end.si_code == CLD_EXITED ? "with status" : "by signal", end.si_status));
}

}  // namespace exeat::gateway
