#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/result.h"

namespace exeat {

// It inherits no variable, descriptor or way with signals.
struct Spawning {
  std::string program;
  // The first is its name.
  std::vector<std::string> words;
  std::vector<std::string> environment;
  // They become its 0, 1, 2 and so on.
  std::vector<int> descriptors;
  // With no terminal, nothing that it does can prompt.
  bool has_own_session = true;
  // For one that is to outlast the signals with which its group is told to stop or reload.
  bool is_deaf = false;
};

Result<pid_t> spawn(Spawning spawning);

}  // namespace exeat
