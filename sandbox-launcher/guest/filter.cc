#include "sandbox-launcher/guest/filter.h"

#include <sched.h>
#include <seccomp.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <optional>

namespace exeat::launcher::guest {
namespace {

constexpr std::array kRefused{
    SCMP_SYS(acct),          SCMP_SYS(add_key),         SCMP_SYS(bpf),
    SCMP_SYS(chroot),        SCMP_SYS(clock_adjtime),   SCMP_SYS(clock_settime),
    SCMP_SYS(delete_module), SCMP_SYS(fanotify_init),   SCMP_SYS(finit_module),
    SCMP_SYS(fsconfig),      SCMP_SYS(fsmount),         SCMP_SYS(fsopen),
    SCMP_SYS(fspick),        SCMP_SYS(init_module),     SCMP_SYS(ioperm),
    SCMP_SYS(iopl),          SCMP_SYS(kexec_file_load), SCMP_SYS(kexec_load),
    SCMP_SYS(keyctl),        SCMP_SYS(lookup_dcookie),  SCMP_SYS(migrate_pages),
    SCMP_SYS(modify_ldt),    SCMP_SYS(mount),           SCMP_SYS(mount_setattr),
    SCMP_SYS(move_mount),    SCMP_SYS(move_pages),      SCMP_SYS(open_by_handle_at),
    SCMP_SYS(open_tree),     SCMP_SYS(perf_event_open), SCMP_SYS(pivot_root),
    SCMP_SYS(quotactl),      SCMP_SYS(quotactl_fd),     SCMP_SYS(reboot),
    SCMP_SYS(request_key),   SCMP_SYS(setns),           SCMP_SYS(settimeofday),
    SCMP_SYS(swapoff),       SCMP_SYS(swapon),          SCMP_SYS(syslog),
    SCMP_SYS(umount2),       SCMP_SYS(unshare),         SCMP_SYS(uselib),
    SCMP_SYS(userfaultfd),   SCMP_SYS(vhangup),         SCMP_SYS(vmsplice)};
// Programs have another way for each of these. The flags of clone3 are out of a filter's sight, and
// memory that no process maps is out of the guard's.
constexpr std::array kAbsent{SCMP_SYS(clone3),         SCMP_SYS(io_uring_setup),
                             SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register),
                             SCMP_SYS(memfd_create),   SCMP_SYS(memfd_secret),
                             SCMP_SYS(msgget),         SCMP_SYS(semget)};
// The numbers of calls that are newer than the lists above.
constexpr int kFirstUnknown = 453;
constexpr int kLastUnknown = 511;
// These succeed and do nothing. Root is the only user, and the processors are not its to choose.
constexpr std::array kIgnored{SCMP_SYS(chown), SCMP_SYS(fchown), SCMP_SYS(fchownat),
                              SCMP_SYS(lchown), SCMP_SYS(sched_setaffinity)};

class Filter {
 public:
  void answer(int call, int error, std::optional<scmp_arg_cmp> when = {}) {
    is_whole_ = is_whole_ && seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(error), call,
                                                    when ? 1 : 0, when ? &*when : nullptr) == 0;
  }
  bool load() const { return is_whole_ && seccomp_load(context_.get()) == 0; }

 private:
  std::unique_ptr<void, decltype(&seccomp_release)> context_{seccomp_init(SCMP_ACT_ALLOW),
                                                             seccomp_release};
  bool is_whole_ = true;
};

}  // namespace

Result<> filter_system_calls() {
  Filter filter;
  for (const int call : kRefused) filter.answer(call, EPERM);
  for (const int call : kAbsent) filter.answer(call, ENOSYS);
  for (int call = kFirstUnknown; call <= kLastUnknown; ++call) filter.answer(call, ENOSYS);
  for (const int call : kIgnored) filter.answer(call, 0);
  filter.answer(SCMP_SYS(clone), EPERM,
                scmp_arg_cmp{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER});
  // Enough for the lock that PostgreSQL keeps there.
  constexpr scmp_datum_t kLargestSegment = 4096;
  filter.answer(SCMP_SYS(shmget), ENOSPC, scmp_arg_cmp{1, SCMP_CMP_GT, kLargestSegment});
  // Not every family stays inside a network namespace: vsock does not.
  for (const int call : {SCMP_SYS(socket), SCMP_SYS(socketpair)}) {
    filter.answer(call, EAFNOSUPPORT, scmp_arg_cmp{0, SCMP_CMP_GT, AF_NETLINK});
    for (scmp_datum_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
      if (family != AF_INET6) {
        filter.answer(call, EAFNOSUPPORT, scmp_arg_cmp{0, SCMP_CMP_EQ, family});
      }
    }
  }
  if (filter.load()) return {};
  return fail("cannot filter system calls; the kernel needs CONFIG_SECCOMP_FILTER");
}

}  // namespace exeat::launcher::guest
