#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "sandbox-launcher/backends/backend.h"

namespace exeat::launcher {

struct Wish {
  // vm, gvisor or process.
  std::string isolation;
  bool requires_kvm = false;
  // For a vm: qemu or firecracker, and kvm or emulation. Empty for the best that works.
  std::string monitor;
  std::string accelerator;

  // What a snapshot was made with. Only that can restore it, whatever else is wished for.
  struct Maker {
    std::string monitor;
    std::string accelerator;
    std::string kernel;
  };
  std::optional<Maker> snapshot;

  // Takes the monitor and the accelerator from $EXEAT_MONITOR and $EXEAT_ACCELERATOR.
  static Result<Wish> with_environment(std::string isolation, bool requires_kvm);
};

// All are of the wish's isolation. May build the default image, for its kernel.
Result<Backends> backends_for(const Wish& wish, const Blueprint& blueprint);

}  // namespace exeat::launcher
