#include "sandbox-launcher/command/insistence.h"

#include <array>
#include <csignal>

namespace exeat::launcher {
namespace {

// Ctrl-], since on a raw terminal Ctrl-C is the guest's to interpret: as a byte, and in the two
// keyboard protocols that a guest could switch on.
constexpr auto kEscapeKey =
    std::to_array<std::string_view>({"\x1d", "\x1b[93;5u", "\x1b[27;5;93~"});

}  // namespace

void Insistence::note_signal(int signal, Instant now) {
  if (signal == SIGTERM || signal == SIGHUP) end_by(now + kGrace, signal);
  if (signal == SIGINT || signal == SIGQUIT) count_repeat(signal, now);
}

void Insistence::note_keys(std::string_view keys, Instant now) {
  // Other input changes nothing, because a guest can make the terminal type replies of its own.
  for (const std::string_view spelling : kEscapeKey) {
    for (size_t at = keys.find(spelling); at != std::string_view::npos;
         at = keys.find(spelling, at + 1)) {
      count_repeat(SIGKILL, now);
    }
  }
}

void Insistence::count_repeat(int signal, Instant now) {
  if (repeats_ == 0 || now - first_repeat_ > kGrace) {
    repeats_ = 0;
    first_repeat_ = now;
  }
  if (++repeats_ == kRepeats) end_by(now, signal);
}

void Insistence::end_by(Instant deadline, int signal) {
  if (deadline_ && *deadline_ <= deadline) return;
  deadline_ = deadline;
  signal_ = signal;
}

}  // namespace exeat::launcher
