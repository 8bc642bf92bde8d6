#include "gateway/confine/landlock.h"

#include <fcntl.h>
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

// All that this kernel can forbid, but connecting. Nothing if it has no Landlock.
Ruleset all_that_can_be_forbidden() {
  constexpr std::array kRightsOnFiles{0U, 13U, 14U, 15U, 15U, 16U};  // By version.
  const long version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  const unsigned rights =
      kRightsOnFiles.at(std::clamp<long>(version, 0, kRightsOnFiles.size() - 1));
  return {.files = (uint64_t{1} << rights) - 1,
          .network = version >= 4 ? kBindTcp : 0,
          .scopes = version >= 6 ? kAbstractSocketsAndSignals : 0};
}

Result<> forbid(const Ruleset& forbidden, const std::vector<std::string>& writable) {
  if (forbidden.files == 0) return {};
  const UniqueFd ruleset(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &forbidden, sizeof forbidden, 0)));
  bool is_whole = static_cast<bool>(ruleset);
  for (const std::string& path : writable) {
    const UniqueFd folder(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    const landlock_path_beneath_attr rule{forbidden.files & ~LANDLOCK_ACCESS_FS_EXECUTE,
                                          folder.get()};
    is_whole = is_whole && (!folder || syscall(SYS_landlock_add_rule, ruleset.get(),
                                               LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0);
  }
  if (is_whole && syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0) return {};
  return fail("cannot apply Landlock: {}; allow its three system calls, or none of them",
              errno_text(errno));
}

}  // namespace

Result<> lock_out_of_everything() { return forbid(all_that_can_be_forbidden(), {}); }

// A reload may name any file to read, and any port.
Result<> lock_out_of_writing(const std::vector<std::string>& but_for) {
  constexpr uint64_t kReading = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
  return forbid({.files = all_that_can_be_forbidden().files & ~kReading}, but_for);
}

}  // namespace exeat::gateway
