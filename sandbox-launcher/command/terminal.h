#pragma once

#include <termios.h>

#include <optional>

#include "base/pinned.h"
#include "sandbox-launcher/channel/protocol.h"

namespace exeat::launcher {

// If standard input and output are a terminal, and ours to use, it is raw while one of these
// lives: echo, line editing and Ctrl-C are then the business of the guest's terminal.
class RawTerminal : Pinned {
 public:
  RawTerminal();
  ~RawTerminal();

  bool active() const { return before_.has_value(); }
  // Absent unless active.
  std::optional<WindowSize> size() const;

 private:
  std::optional<termios> before_;
};

}  // namespace exeat::launcher
