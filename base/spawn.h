#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "base/pinned.h"
#include "base/result.h"
#include "base/secret.h"

namespace exeat {

// A program to start. It inherits no descriptor, and no way with signals.
struct Spawning {
  // With a session of its own it has no terminal, and with a group it cannot prompt either.
  enum class Company : uint8_t { kOwnSession, kOwnGroup, kOurs };

  // Without a slash it is looked for in our PATH.
  std::string program;
  // The first is its name.
  std::vector<std::string> words;
  // Each is NAME=VALUE. If absent, it inherits ours.
  std::optional<std::vector<Secret>> environment;
  // They become its 0, 1, 2 and so on. For -1 it gets /dev/null.
  std::vector<int> descriptors;
  Company company = Company::kOwnSession;
  // For one that is to outlast the signals with which its group is told to stop or reload.
  bool is_deaf = false;
};

std::vector<Secret> as_environment(const std::vector<std::string>& variables);

// Starts programs, and is their parent. Any thread may call.
class Spawner : Pinned {
 public:
  // This process itself, unless that has had another take its place. That is for one that gives up
  // the right to start programs, before it has a second thread.
  static Spawner& current();
  static void replace_with(Spawner* other);

  virtual ~Spawner() = default;

  virtual Result<pid_t, std::errc> start(const Spawning& spawning);
  // Its wait status, once it has ended. After that its id is no longer ours to use.
  virtual std::optional<int> reap_if_ended(pid_t child);
  virtual int reap(pid_t child);
  virtual void kill(pid_t child, bool with_its_group);
};

}  // namespace exeat
