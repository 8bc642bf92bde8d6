#include "sandbox-launcher/command/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

namespace exeat::launcher {
namespace {

bool in_background() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

}  // namespace

RawTerminal::RawTerminal() {
  termios modes{};
  if (isatty(STDOUT_FILENO) == 0 || tcgetattr(STDIN_FILENO, &modes) != 0 || in_background()) return;
  termios raw = modes;
  cfmakeraw(&raw);
  if (tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0) before_ = modes;
}

RawTerminal::~RawTerminal() {
  if (!before_) return;
  // The guest can make a terminal type an answer, which the caller's shell must not read.
  tcflush(STDIN_FILENO, TCIFLUSH);
  tcsetattr(STDIN_FILENO, TCSANOW, &*before_);
}

std::optional<WindowSize> RawTerminal::size() const {
  if (!active()) return std::nullopt;
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  return WindowSize{.rows = window.ws_row, .columns = window.ws_col};
}

}  // namespace exeat::launcher
