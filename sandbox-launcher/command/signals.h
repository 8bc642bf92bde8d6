#pragma once

#include <csignal>
#include <optional>

#include "base/file.h"
#include "base/pinned.h"

namespace exeat::launcher {

// While one lives, the signals that a command should get arrive through a descriptor, and a broken
// pipe or a read from the background is an error instead of the end or a stop of this process.
class Signals : Pinned {
 public:
  Signals();
  // Signals that were not taken are dropped.
  ~Signals();

  int fd() const { return fd_.get(); }
  std::optional<int> take();

 private:
  sigset_t mask_before_{};
  UniqueFd fd_;
};

// While one lives, a system call that blocks is cut short within moments. The standard streams are
// shared with other processes, so they cannot be made non-blocking.
class Impatience : Pinned {
 public:
  Impatience();
  ~Impatience();
};

}  // namespace exeat::launcher
