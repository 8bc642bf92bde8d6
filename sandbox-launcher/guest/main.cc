// The guest's init: prepares the system, and then serves the host.

#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string_view>
#include <utility>

#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/guest/agent.h"
#include "sandbox-launcher/guest/filter.h"
#include "sandbox-launcher/guest/root.h"

namespace exeat::launcher::guest {
namespace {

Result<UniqueFd> listen_for_the_host() {
  const std::string_view action = "listen for the host";
  UniqueFd listener(EXEAT_TRY(checked(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), action)));
  const sockaddr address = socket_address("0.0.0.0", kAgentPort);
  EXEAT_TRY(checked(bind(listener.get(), &address, sizeof address), action));
  EXEAT_TRY(checked(listen(listener.get(), SOMAXCONN), action));
  return listener;
}

// So that neither busy commands nor many of them keep the agent from answering.
void make_room() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::min<rlim_t>(files.rlim_max, 65536);
  setrlimit(RLIMIT_NOFILE, &files);
  static_cast<void>(signal(SIGPIPE, SIG_IGN));
}

Result<> run() {
  const Setup setup = EXEAT_TRY(Setup::from_environment());
  make_room();
  UniqueFd group = EXEAT_TRY(enter_image(setup));
  EXEAT_TRY(make_folders(kRootHome));
  EXEAT_TRY(write_file({"/etc/resolv.conf", fmt::format("nameserver {}\n", kHostAddress)}));
  if (setup.isolation == Isolation::kVm) {
    EXEAT_TRY(start_network());
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
  }
  if (setup.isolation == Isolation::kProcess) EXEAT_TRY(filter_system_calls());
  UniqueFd listener = EXEAT_TRY(listen_for_the_host());
  EXEAT_TRY(write_all(STDOUT_FILENO, fmt::format("{}\n", kAgentReady), "the console"));
  // No signal that a dying supervisor causes can end the init of a namespace under another user.
  const int lifeline = setup.isolation == Isolation::kProcess ? STDOUT_FILENO : -1;
  return Agent(std::move(listener), Guard(setup, std::move(group))).serve(lifeline);
}

}  // namespace

}  // namespace exeat::launcher::guest

int main() {
  // Anywhere but in a guest this would mount over the root and kill every process.
  if (getpid() != 1) {
    fmt::print(stderr, "exeat-agent runs only as the init of a sandbox; use exeat run\n");
    return 1;
  }
  if (const exeat::Result<> served = exeat::launcher::guest::run(); !served) {
    fmt::print(stderr, "exeat-agent: {}\n", served.error().message);
    tcdrain(STDERR_FILENO);
  }
  // A monitor ends when its guest restarts. No other kind of guest has the right.
  return reboot(RB_AUTOBOOT);
}
