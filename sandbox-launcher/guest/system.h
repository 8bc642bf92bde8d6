#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/channel/protocol.h"
#include "sandbox-launcher/channel/shape.h"

// What every part of the agent needs of the system that it runs on.
namespace exeat::launcher::guest {

enum class Isolation : uint8_t { kVm, kGvisor, kProcess };

struct Setup {
  Isolation isolation{};
  Shape shape;

  // From what Shape::variables() made.
  static Result<Setup> from_environment();
};

// Passes on what a system call returned, or fails with "cannot `action`" and the reason.
template <typename T>
Result<T> checked(T returned, std::string_view action) {
  if (returned < 0) return fail("cannot {}: {}", action, errno_text(errno));
  return returned;
}

// Each makes the folders on the way. A file that is not appended to is replaced, even a link.
Result<> make_folders(const std::string& path);
Result<UniqueFd> create(const std::string& path, bool append = false);
Result<> write_file(const Settings::File& file);
// For the kernel's own files.
Result<> write_setting(const std::string& path, std::string_view value);

// Gives a virtual machine its address, and makes the host its one route.
Result<> start_network();
Result<> apply(const Settings& settings);

}  // namespace exeat::launcher::guest
