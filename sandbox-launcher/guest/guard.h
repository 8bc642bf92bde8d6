#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "base/clock.h"
#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/guest/system.h"

namespace exeat::launcher::guest {

// Holds commands to the sandbox's limits, and notices when they meet one.
class Guard {
 public:
  // For each of kGuestLimits, a number that grows whenever it is met.
  using Counts = std::array<uint64_t, kGuestLimits.size()>;

  // `group` is what enter_image() gave.
  Guard(const Setup& setup, UniqueFd group) : setup_(setup), group_(std::move(group)) {}

  // In a command's process, before it runs its program.
  Result<> confine_self() const;

  // Without a kernel of its own to do so, it also kills the largest process when memory runs out.
  const Counts& look();
  const Counts& counts() const { return counts_; }
  // Absent while there is nothing that only looking would enforce or report.
  std::optional<Instant> next_look(bool has_commands) const;

 private:
  void look_at_processes();
  std::string group_text(const char* name) const;

  Setup setup_;
  UniqueFd group_;
  Counts counts_{};
  Instant next_look_;
};

}  // namespace exeat::launcher::guest
