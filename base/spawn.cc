#include "base/spawn.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/file.h"

namespace exeat {
namespace {

// Stands if the real one cannot be had.
constexpr int kUnknownStatus = W_EXITCODE(EXIT_FAILURE, 0);

Spawner*& replacement() {
  static Spawner* other = nullptr;
  return other;
}

// As exec takes them.
class Texts {
 public:
  void add(std::string_view text) {
    Secret& kept = kept_.emplace_back(Secret::join({text, std::string_view("\0", 1)}));
    pointers_.insert(pointers_.end() - 1, kept.reveal_for_writing().data());
  }
  char* const* list() const { return pointers_.data(); }

 private:
  std::vector<Secret> kept_;
  std::vector<char*> pointers_{nullptr};
};

class SpawnSettings : Pinned {
 public:
  SpawnSettings() {
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
  }
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  }

  // Each returns 0 or an error number.
  int give_only(const std::vector<int>& descriptors) {
    const auto count = static_cast<int>(descriptors.size());
    for (int place = 0; place < count; ++place) {
      // Above them all, so that none is overwritten before its turn.
      const int given = descriptors[place];
      const UniqueFd& copy =
          copies_.emplace_back(given >= 0 ? fcntl(given, F_DUPFD_CLOEXEC, count) : -1);
      if (given >= 0 && !copy) return errno;
      const int error =
          copy ? posix_spawn_file_actions_adddup2(&files, copy.get(), place)
               : posix_spawn_file_actions_addopen(&files, place, "/dev/null", O_RDWR, 0);
      if (error != 0) return error;
    }
    return posix_spawn_file_actions_addclosefrom_np(&files, count);
  }

  int set_apart(const Spawning& spawning) {
    sigset_t blocked;
    sigset_t all;
    sigemptyset(&blocked);
    sigfillset(&all);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
      if (spawning.is_deaf) sigaddset(&blocked, signal);
    }
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setsigdefault(&attributes, &all);
    int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    if (spawning.company == Spawning::Company::kOwnSession) flags |= POSIX_SPAWN_SETSID;
    if (spawning.company == Spawning::Company::kOwnGroup) flags |= POSIX_SPAWN_SETPGROUP;
    return posix_spawnattr_setflags(&attributes, static_cast<int16_t>(flags));
  }

  posix_spawn_file_actions_t files{};
  posix_spawnattr_t attributes{};

 private:
  std::vector<UniqueFd> copies_;
};

}  // namespace

std::vector<Secret> as_environment(const std::vector<std::string>& variables) {
  return {variables.begin(), variables.end()};
}

Spawner& Spawner::current() {
  static Spawner own;
  return replacement() != nullptr ? *replacement() : own;
}

void Spawner::replace_with(Spawner* other) { replacement() = other; }

Result<pid_t, std::errc> Spawner::start(const Spawning& spawning) {
  Texts words;
  for (const std::string& word : spawning.words) words.add(word);
  Texts variables;
  if (spawning.environment) {
    for (const Secret& variable : *spawning.environment) variables.add(variable.reveal());
  }
  SpawnSettings settings;
  pid_t child = 0;
  int error = settings.give_only(spawning.descriptors);
  if (error == 0) error = settings.set_apart(spawning);
  if (error == 0) {
    error = posix_spawnp(&child, spawning.program.c_str(), &settings.files, &settings.attributes,
                         words.list(), spawning.environment ? variables.list() : environ);
  }
  if (error != 0) return static_cast<std::errc>(error);
  return child;
}

std::optional<int> Spawner::reap_if_ended(pid_t child) {
  int status = kUnknownStatus;
  return waitpid(child, &status, WNOHANG) == 0 ? std::nullopt : std::optional(status);
}

int Spawner::reap(pid_t child) {
  int status = kUnknownStatus;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

void Spawner::kill(pid_t child, bool with_its_group) {
  ::kill(with_its_group ? -child : child, SIGKILL);
}

}  // namespace exeat
