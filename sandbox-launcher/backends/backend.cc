#include "sandbox-launcher/backends/backend.h"

#include <fcntl.h>
#include <fmt/ranges.h>

#include "base/digest.h"
#include "base/file.h"
#include "sandbox-launcher/channel/entry.h"
#include "sandbox-launcher/host/host_cpu.h"

namespace exeat::launcher {

std::string Backend::key() const {
  const auto stamp_of = [](const std::string& path) {
    const Entry file = Entry::at(AT_FDCWD, canonical_path(path), "").value_or(Entry());
    return fmt::format("{} {}", file.size, file.modified);
  };
  static const std::string kCpu = cpu_model();
  // Hashing the agent would cost every run milliseconds. It changes only with this program.
  const std::string inputs = fmt::format(
      "{} {} {} {} {} {} {} {} {}", traits_.name, traits_.accelerator, traits_.kernel,
      stamp_of(traits_.program), stamp_of("/proc/self/exe"), kCpu, blueprint_.image.digest,
      blueprint_.shape.cpus, fmt::join(blueprint_.shape.variables(traits_.isolation), " "));
  return sha256(inputs).hex().substr(0, 32);
}

}  // namespace exeat::launcher
