#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sandbox-launcher/supervisor/machine.h"

namespace exeat::launcher {

struct BootPlan {
  Backends backends;
  // A snapshot's folder; empty for a fresh guest.
  std::string snapshot;
  // Where boot snapshots are kept; empty to do without.
  std::string boot_cache;
};

struct Booted {
  Machine machine;
  const Backend* backend = nullptr;
  // For the audit log: "cold", "boot snapshot" or "snapshot".
  std::string_view start;
  // What went wrong on the way, for the operator.
  std::vector<std::string> notes;
  // The SHA-256 of the CAs that a spare has been given.
  std::string authorities;
};

// Has a virtual machine do once what every sandbox does first. Its clones then share those pages,
// and an emulator has that code translated.
Result<> warm_up(const Backend& backend, const Network& network);

// On the first back end that works. Gives up if `owner` hangs up.
Result<Booted> boot(const BootPlan& plan, Network& network, int owner);

}  // namespace exeat::launcher
