#include "gateway/confine/confine.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/file.h"
#include "base/home.h"
#include "gateway/confine/call_filter.h"
#include "gateway/confine/landlock.h"
#include "vault/broker/recipe.h"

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
  if (setresgid(kNobody, kNobody, kNobody) != 0 || setresuid(kNobody, kNobody, kNobody) != 0) {
    return;
  }
  prctl(PR_SET_DUMPABLE, 0);  // The change has reset it to the system's choice.
}

// `kept` has a bit for each of the first 32.
Result<> drop_capabilities(uint32_t kept) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  const bool is_known = syscall(SYS_capget, &header, sets.data()) == 0;
  // Somebody's filter may forbid the call to a process that has no need of it.
  if (is_known && (sets[0].permitted & ~kept) == 0 && sets[1].permitted == 0) return {};
  sets = {{{.effective = sets[0].effective & kept, .permitted = sets[0].permitted & kept}}};
  if (syscall(SYS_capset, &header, sets.data()) == 0) return {};
  return fail("cannot give up capabilities: {}; run exeat as a user that has none",
              errno_text(errno));
}

Result<> renounce_new_privileges() {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) return {};
  return fail("cannot give up privileges: {}; use Linux 3.5 or later", errno_text(errno));
}

}  // namespace

void wipe_environment() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = take_until(value, '=');
    // Reloads need some of these too.
    const bool is_needed = std::ranges::count(vault::kCommandVariables, name) > 0;
    if (!is_needed) wipe({*entry + (value.data() - name.data()), value.size()});
  }
}

Result<> confine_traffic_process() {
  if (chdir("/") != 0) return fail("cannot enter /: {}", errno_text(errno));
  if (!kIsSanitized) become_nobody_if_root();
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // Only now, since a change of user clears it.
  if (kIsSanitized) return {};
  EXEAT_TRY(renounce_new_privileges());
  EXEAT_TRY(drop_capabilities(0));
  EXEAT_TRY(lock_out_of_everything());
  if (!EXEAT_TRY(allow_only_calls_for_traffic())) {
    report("warning: this kernel offers no seccomp, so the gateway is less confined");
  }
  return {};
}

Result<> confine_key_holder(std::vector<std::string> folders) {
  if (kIsSanitized) return {};
  // SQLite sorts there what does not fit its cache.
  folders.insert(folders.end(), {environment_variable("TMPDIR").value_or("/tmp"), "/var/tmp"});
  EXEAT_TRY(renounce_new_privileges());
  EXEAT_TRY(drop_capabilities(CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_KILL) |
                              CAP_TO_MASK(CAP_NET_BIND_SERVICE)));
  EXEAT_TRY(lock_out_of_writing(folders));
  EXEAT_TRY(forbid_calls_that_keys_never_need());
  return {};
}

}  // namespace exeat::gateway
