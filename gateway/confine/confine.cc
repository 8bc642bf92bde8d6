#include "gateway/confine/confine.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/diagnostics.h"
#include "base/file.h"
#include "gateway/confine/call_filter.h"
#include "gateway/confine/landlock.h"

namespace exeat::gateway {
namespace {

// A sanitizer must open files for its reports, and trace the process for leaks.
#ifdef EXEAT_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

constexpr uid_t kNobody = 65534;

// Root cannot do so in a user namespace that has no such user, or without the capabilities. It is
// then root in name only.
void become_nobody_if_root() {
  if (geteuid() != 0) return;
  setgroups(0, nullptr);
  if (setresgid(kNobody, kNobody, kNobody) != 0 || setresuid(kNobody, kNobody, kNobody) != 0)
    return;
  prctl(PR_SET_DUMPABLE, 0);  // The change has reset it to the system's choice.
}

Result<> drop_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  const auto has_any = [](const auto& set) { return set.permitted != 0; };
  if (syscall(SYS_capget, &header, sets.data()) == 0 && std::ranges::none_of(sets, has_any))
    return {};
  sets = {};
  if (syscall(SYS_capset, &header, sets.data()) == 0) return {};
  return fail("cannot give up capabilities: {}; run exeat as a user that has none",
              errno_text(errno));
}

}  // namespace

Result<> confine_traffic_process() {
  if (chdir("/") != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    return fail("cannot give up privileges: {}", errno_text(errno));
  }
  if (!kIsSanitized) become_nobody_if_root();
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // Only now, since a change of user clears it.
  if (kIsSanitized) return {};
  EXEAT_TRY(drop_capabilities());
  EXEAT_TRY(lock_out_of_everything());
  if (!EXEAT_TRY(allow_only_calls_for_traffic())) {
    report("warning: this kernel offers no seccomp, so the traffic process is less confined");
  }
  return {};
}

}  // namespace exeat::gateway
