#include "sandbox-launcher/supervisor/console.h"

#include "base/ascii.h"
#include "base/text.h"
#include "sandbox-launcher/channel/layout.h"

namespace exeat::launcher {

void Console::add(std::string_view bytes) {
  for (const char byte : bytes) {
    if (byte == '\n') {
      end_line();
    } else if (line_.size() < kMaxLine) {
      line_ += byte;
    }
  }
}

void Console::end_line() {
  const std::string_view line = trim(line_);
  if (line.ends_with(kAgentReady)) {
    ready_ = true;
    last_.clear();
  } else if (!line.empty() && !panicked_ && line.find("reboot: ") == std::string_view::npos) {
    // A stack trace follows a panic, and the agent restarts after saying what failed.
    last_ = line;
    panicked_ = line.find("Kernel panic") != std::string_view::npos;
  }
  line_.clear();
}

std::string Console::last_words() const { return printable(last_.empty() ? trim(line_) : last_); }

}  // namespace exeat::launcher
