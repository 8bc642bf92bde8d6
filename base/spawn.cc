#include "base/spawn.h"

#include <fcntl.h>
#include <spawn.h>

#include <cerrno>
#include <csignal>

#include "base/file.h"

namespace exeat {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Error cannot_start(const std::string& program, int error) {
  if (error == E2BIG) {
    return fail(
        "the arguments are too long for a command line, where each may have 128 KiB; put the text "
        "in a file");
  }
  return fail("cannot start {}: {}; check that file, and ulimit", program, errno_text(error));
}

}  // namespace

Result<pid_t> spawn(Spawning spawning) {
  // Above them all, so that none is overwritten before its turn.
  const auto count = static_cast<int>(spawning.descriptors.size());
  std::vector<UniqueFd> copies;
  for (const int descriptor : spawning.descriptors) {
    if (!copies.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, count))) {
      return cannot_start(spawning.program, errno);
    }
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int place = 0;
  for (const UniqueFd& copy : copies)
    posix_spawn_file_actions_adddup2(&actions, copy.get(), place++);
  posix_spawn_file_actions_addclosefrom_np(&actions, place);

  sigset_t blocked;
  sigset_t all;
  sigemptyset(&blocked);
  sigfillset(&all);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (spawning.is_deaf) sigaddset(&blocked, signal);
  }
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigmask(&settings, &blocked);
  posix_spawnattr_setsigdefault(&settings, &all);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                          (spawning.has_own_session ? POSIX_SPAWN_SETSID : 0));

  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, spawning.program.c_str(), &actions, &settings,
                  pointers_to(spawning.words).data(), pointers_to(spawning.environment).data());
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? Result<pid_t>(pid) : cannot_start(spawning.program, error);
}

}  // namespace exeat
