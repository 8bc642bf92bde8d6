#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "base/clock.h"

namespace exeat::launcher {

// Decides when the operator has asked often or long enough for a command to stop that the sandbox
// is ended without its consent.
class Insistence {
 public:
  // How long a command has after SIGTERM or SIGHUP, and how close together repeats must come.
  static constexpr std::chrono::seconds kGrace{5};
  // Of SIGINT or SIGQUIT, which many programs rightly survive, or of the escape key.
  static constexpr int kRepeats = 3;

  void note_signal(int signal, Instant now);
  void note_keys(std::string_view keys, Instant now);

  // When to end the sandbox, and the signal that is then said to have ended it.
  std::optional<Instant> deadline() const { return deadline_; }
  int signal() const { return signal_; }

 private:
  void count_repeat(int signal, Instant now);
  void end_by(Instant deadline, int signal);

  int repeats_ = 0;
  Instant first_repeat_;
  std::optional<Instant> deadline_;
  int signal_ = 0;
};

}  // namespace exeat::launcher
