#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace exeat::launcher {

// What a guest is made with. It never changes, so a clone has its parent's.
struct Shape {
  uint64_t cpus = 0;
  // In bytes, both.
  uint64_t memory = 0;
  uint64_t disk = 0;
  // Threads count too.
  uint64_t processes = 0;

  // As the agent's environment, which is also how a kernel's command line passes it.
  std::vector<std::string> variables(std::string_view isolation) const {
    return {fmt::format("exeat_isolation={}", isolation), fmt::format("exeat_memory={}", memory),
            fmt::format("exeat_disk={}", disk), fmt::format("exeat_processes={}", processes)};
  }
};

// The limits that a guest notices by itself, as the audit log names them.
constexpr auto kGuestLimits = std::to_array<std::string_view>({"memory", "disk", "processes"});

}  // namespace exeat::launcher
