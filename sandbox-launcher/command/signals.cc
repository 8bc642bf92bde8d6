#include "sandbox-launcher/command/signals.h"

#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>

#include "base/diagnostics.h"

namespace exeat::launcher {
namespace {

constexpr timeval kPatience{.tv_usec = 50'000};

void set_alarm(timeval interval) {
  const int error = errno;
  const itimerval timer{.it_interval = interval, .it_value = interval};
  setitimer(ITIMER_REAL, &timer, nullptr);
  errno = error;
}

}  // namespace

Signals::Signals() {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number :
       {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH, SIGPIPE, SIGTTIN, SIGXFSZ}) {
    // A caller such as nohup has the last word.
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (number != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, &mask_before_);
  fd_ = UniqueFd(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
  if (!fd_) die("cannot watch for signals: " + errno_text(errno));

  // Without SA_RESTART, so that the alarm of an Impatience interrupts.
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int /*number*/) {};
  sigaction(SIGALRM, &interrupt, nullptr);
}

Signals::~Signals() {
  while (take()) {
  }
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

std::optional<int> Signals::take() {
  signalfd_siginfo notice{};
  while (read(fd_.get(), &notice, sizeof notice) == sizeof notice) {
    const int number = static_cast<int>(notice.ssi_signo);
    if (number != SIGPIPE && number != SIGTTIN && number != SIGXFSZ) return number;
  }
  return std::nullopt;
}

Impatience::Impatience() { set_alarm(kPatience); }

Impatience::~Impatience() { set_alarm({}); }

}  // namespace exeat::launcher
