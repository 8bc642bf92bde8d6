#include <doctest/doctest.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "gateway/confine/call_filter.h"
#include "gateway/confine/landlock.h"
#include "tests/support/scratch.h"

namespace exeat::gateway {
namespace {

using Attempt = std::function<bool()>;

// In a child, since there is no way back.
bool succeeds_after(const Attempt& confine, const Attempt& attempt) {
  const pid_t child = fork();
  if (child == 0) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || !confine()) syscall(SYS_exit_group, 2);
    syscall(SYS_exit_group, attempt() ? 0 : 1);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  REQUIRE((WIFEXITED(status) && WEXITSTATUS(status) < 2));
  return WEXITSTATUS(status) == 0;
}

// Each must work without the confinement, or its failure would prove nothing.
void check_forbidden(const Attempt& confine, const std::map<std::string, Attempt>& attempts) {
  for (const auto& each : attempts) {
    INFO(each.first);
    CHECK(succeeds_after([] { return true; }, each.second));
    CHECK_FALSE(succeeds_after(confine, each.second));
  }
}

Attempt opening(const std::string& path, int flags) {
  return [path, flags] { return open(path.c_str(), flags | O_CLOEXEC, 0600) >= 0; };
}
Attempt making_socket(int family) {
  return [family] { return socket(family, SOCK_STREAM, 0) >= 0; };
}
bool runs_a_program() { return execl("/bin/true", "true", nullptr) == 0; }
bool forks() { return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) >= 0; }

TEST_CASE("the filter of the traffic process leaves it sockets and nothing else") {
  const Attempt confine = [] { return allow_only_calls_for_traffic().take(); };
  CHECK(succeeds_after(confine, making_socket(AF_INET)));
  check_forbidden(confine, {{"reading", opening("/etc/passwd", O_RDONLY)},
                            {"a Unix socket", making_socket(AF_UNIX)},
                            {"a program", runs_a_program},
                            {"a process", forks},
                            {"a signal", [parent = getpid()] { return kill(parent, 0) == 0; }},
                            {"new code", [] {
                               return mmap(nullptr, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                                           0) != MAP_FAILED;
                             }}});
}

TEST_CASE("the filter of the key holder leaves it no way to another process") {
  const Attempt confine = [] { return forbid_calls_that_keys_never_need().take(); };
  CHECK(succeeds_after(confine, opening("/etc/passwd", O_RDONLY)));
  check_forbidden(confine, {{"a program", runs_a_program}, {"a process", forks}});
}

TEST_CASE("Landlock, where the kernel has it, keeps each from the files that it has no use for") {
  const testing::Scratch home;
  const testing::Scratch elsewhere;
  const Attempt as_key_holder = [&] { return lock_out_of_writing({home.path("")}).ok(); };
  const Attempt as_traffic = [] { return lock_out_of_everything().ok(); };
  const bool has_it =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) > 0;
  CHECK(succeeds_after(as_key_holder, opening(home.path("new"), O_WRONLY | O_CREAT)));
  CHECK(succeeds_after(as_key_holder, opening(elsewhere.path("new"), O_WRONLY | O_CREAT)) !=
        has_it);
  CHECK(succeeds_after(as_key_holder, runs_a_program) != has_it);
  CHECK(succeeds_after(as_traffic, opening(home.path("new"), O_RDONLY)) != has_it);
}

}  // namespace
}  // namespace exeat::gateway
