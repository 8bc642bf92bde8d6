#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace exeat::launcher {

// What some processes take up together, as /proc tells it. For guests that are no virtual machine.
struct Census {
  uint64_t threads = 0;
  // Counts a shared page once for each process that has it.
  uint64_t resident_bytes = 0;
  pid_t largest = 0;

  static Census of(std::span<const pid_t> processes);
};

// Slower than a census, but counts each page once, and none that a file backs.
uint64_t proportional_bytes(std::span<const pid_t> processes);

// The number after `key` in a file such as /proc/meminfo; 0 if there is none.
uint64_t number_after(std::string_view key, std::string_view text);
// Empty if it cannot be read, as when its process has just gone.
std::string proc_text(const std::string& path);

}  // namespace exeat::launcher
