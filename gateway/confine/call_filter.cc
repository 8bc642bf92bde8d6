#include "gateway/confine/call_filter.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <span>
#include <vector>

#include "base/file.h"

namespace exeat::gateway {
namespace {

// A call that this architecture lacks has a number that libseccomp passes over.
constexpr std::array kForSockets{SCMP_SYS(accept4),     SCMP_SYS(accept),     SCMP_SYS(bind),
                                 SCMP_SYS(close),       SCMP_SYS(connect),    SCMP_SYS(getpeername),
                                 SCMP_SYS(getsockname), SCMP_SYS(getsockopt), SCMP_SYS(read),
                                 SCMP_SYS(readv),       SCMP_SYS(recvfrom),   SCMP_SYS(recvmsg),
                                 SCMP_SYS(sendmsg),     SCMP_SYS(sendto),     SCMP_SYS(setsockopt),
                                 SCMP_SYS(shutdown),    SCMP_SYS(write),      SCMP_SYS(writev)};
constexpr std::array kForWaiting{SCMP_SYS(clock_gettime),  SCMP_SYS(clock_nanosleep),
                                 SCMP_SYS(epoll_create1),  SCMP_SYS(epoll_ctl),
                                 SCMP_SYS(epoll_pwait),    SCMP_SYS(epoll_wait),
                                 SCMP_SYS(eventfd2),       SCMP_SYS(futex),
                                 SCMP_SYS(gettimeofday),   SCMP_SYS(poll),
                                 SCMP_SYS(ppoll),          SCMP_SYS(restart_syscall),
                                 SCMP_SYS(sched_yield),    SCMP_SYS(time),
                                 SCMP_SYS(timerfd_create), SCMP_SYS(timerfd_settime)};
constexpr std::array kForItself{SCMP_SYS(brk),
                                SCMP_SYS(exit),
                                SCMP_SYS(exit_group),
                                SCMP_SYS(getegid),
                                SCMP_SYS(geteuid),
                                SCMP_SYS(getgid),
                                SCMP_SYS(getpid),
                                SCMP_SYS(getrandom),
                                SCMP_SYS(gettid),
                                SCMP_SYS(getuid),
                                SCMP_SYS(madvise),
                                SCMP_SYS(mremap),
                                SCMP_SYS(munmap),
                                SCMP_SYS(rseq),
                                SCMP_SYS(rt_sigaction),
                                SCMP_SYS(rt_sigprocmask),
                                SCMP_SYS(rt_sigreturn),
                                SCMP_SYS(sched_getaffinity),
                                SCMP_SYS(set_robust_list),
                                SCMP_SYS(uname)};
// Libraries look for optional files, and take only this error for their absence.
constexpr std::array kForFiles{SCMP_SYS(access), SCMP_SYS(faccessat), SCMP_SYS(newfstatat),
                               SCMP_SYS(open),   SCMP_SYS(openat),    SCMP_SYS(stat)};

// Without capabilities, most other calls that could do harm fail by themselves.
constexpr std::array kNeverForKeys{SCMP_SYS(bpf),
                                   SCMP_SYS(execve),
                                   SCMP_SYS(execveat),
                                   SCMP_SYS(fork),
                                   SCMP_SYS(io_uring_setup),
                                   SCMP_SYS(open_by_handle_at),
                                   SCMP_SYS(perf_event_open),
                                   SCMP_SYS(personality),
                                   SCMP_SYS(pidfd_getfd),
                                   SCMP_SYS(process_vm_readv),
                                   SCMP_SYS(process_vm_writev),
                                   SCMP_SYS(ptrace),
                                   SCMP_SYS(setns),
                                   SCMP_SYS(unshare),
                                   SCMP_SYS(userfaultfd),
                                   SCMP_SYS(vfork)};

constexpr scmp_arg_cmp argument_is(unsigned place, scmp_datum_t value) {
  return {place, SCMP_CMP_EQ, value};
}
constexpr scmp_arg_cmp bits_are(unsigned place, scmp_datum_t mask, scmp_datum_t value) {
  return {place, SCMP_CMP_MASKED_EQ, mask, value};
}

class CallFilter {
 public:
  explicit CallFilter(uint32_t otherwise) : context_(seccomp_init(otherwise), seccomp_release) {
    note(context_ ? seccomp_attr_set(context_.get(), SCMP_FLTATR_API_SYSRAWRC, 1) : -ENOMEM);
  }

  void add(uint32_t action, int call, const std::vector<scmp_arg_cmp>& conditions = {}) {
    note(seccomp_rule_add_array(context_.get(), action, call,
                                static_cast<unsigned>(conditions.size()), conditions.data()));
  }
  void add_all(uint32_t action, std::span<const int> calls) {
    for (const int call : calls) add(action, call);
  }

  Result<bool> load() {
    // Only a kernel that filters gets as far as the missing program.
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, nullptr) != 0 && errno != EFAULT) return false;
    if (error_ == 0) note(seccomp_load(context_.get()));
    if (error_ == 0) return true;
    return fail("cannot filter system calls: {}; allow the call `seccomp`", errno_text(error_));
  }

 private:
  void note(int outcome) {
    if (error_ == 0) error_ = -outcome;
  }

  std::unique_ptr<void, decltype(&seccomp_release)> context_;
  int error_ = 0;
};

}  // namespace

Result<bool> allow_only_calls_for_traffic() {
  // With this error libraries turn to an older call, as from clone3, whose flags no filter can see.
  CallFilter filter(SCMP_ACT_ERRNO(ENOSYS));
  const auto allow = [&filter](int call, const std::vector<scmp_arg_cmp>& conditions) {
    filter.add(SCMP_ACT_ALLOW, call, conditions);
  };
  filter.add_all(SCMP_ACT_ALLOW, kForSockets);
  filter.add_all(SCMP_ACT_ALLOW, kForWaiting);
  filter.add_all(SCMP_ACT_ALLOW, kForItself);
  filter.add_all(SCMP_ACT_ERRNO(ENOENT), kForFiles);
  constexpr scmp_datum_t kSocketType = 0xF;
  for (const scmp_datum_t family : {AF_INET, AF_INET6}) {
    for (const scmp_datum_t type : {SOCK_STREAM, SOCK_DGRAM}) {
      allow(SCMP_SYS(socket),
            {argument_is(0, family), bits_are(1, kSocketType, type), argument_is(2, 0)});
    }
  }
  for (const scmp_datum_t command : {F_GETFD, F_SETFD, F_GETFL, F_SETFL}) {
    allow(SCMP_SYS(fcntl), {argument_is(1, command)});
  }
  for (const scmp_datum_t request : {FIONREAD, TIOCOUTQ}) {
    allow(SCMP_SYS(ioctl), {argument_is(1, request)});
  }
  allow(SCMP_SYS(mmap), {bits_are(2, PROT_EXEC, 0)});
  allow(SCMP_SYS(mprotect), {bits_are(2, PROT_EXEC, 0)});
  allow(SCMP_SYS(clone), {bits_are(0, CLONE_THREAD, CLONE_THREAD)});
  allow(SCMP_SYS(prctl), {argument_is(0, PR_SET_NAME)});
  allow(SCMP_SYS(prlimit64), {argument_is(0, 0), argument_is(2, 0)});
  allow(SCMP_SYS(tgkill), {argument_is(0, getpid())});
  return filter.load();
}

Result<bool> forbid_calls_that_keys_never_need() {
  CallFilter filter(SCMP_ACT_ALLOW);
  filter.add_all(SCMP_ACT_ERRNO(EPERM), kNeverForKeys);
  filter.add(SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), {bits_are(0, CLONE_THREAD, 0)});
  filter.add(SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3));
  filter.add(SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), {{0, SCMP_CMP_GT, AF_NETLINK}});
  return filter.load();
}

}  // namespace exeat::gateway
