#include "gateway/confine/landlock.h"

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/file.h"

namespace exeat::gateway {
namespace {

// Debian 12's headers end at version 2. A kernel takes the members that it lacks, if they are zero.
struct Ruleset {
  uint64_t files = 0;
  uint64_t network = 0;
  uint64_t scopes = 0;
};
constexpr uint64_t kBindTcp = 1;
constexpr uint64_t kAbstractSocketsAndSignals = 3;

// All that a version of Landlock can forbid, but connecting.
Ruleset all_of_version(long version) {
  constexpr std::array kRightsOnFiles{13U, 14U, 15U, 15U, 16U};
  const unsigned rights = kRightsOnFiles.at(std::min<size_t>(version, kRightsOnFiles.size()) - 1);
  return {.files = (uint64_t{1} << rights) - 1,
          .network = version >= 4 ? kBindTcp : 0,
          .scopes = version >= 6 ? kAbstractSocketsAndSignals : 0};
}

}  // namespace

Result<> lock_out_of_everything() {
  const long version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 1) return {};
  const Ruleset forbidden = all_of_version(version);
  const UniqueFd ruleset(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &forbidden, sizeof forbidden, 0)));
  if (ruleset && syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0) return {};
  return fail("cannot apply Landlock: {}; allow its three system calls, or none of them",
              errno_text(errno));
}

}  // namespace exeat::gateway
