#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

namespace exeat::launcher {

// `top` and all below it, each before its children.
std::vector<pid_t> process_tree(pid_t top);

// Stops a tree of processes, and lets them go on so that none finds a child stopped. `top` and its
// one child, the init of their namespace, run on: that is what ends the rest if they are orphaned.
class Freezer {
 public:
  // Call it again now and then: a process can have a timer wake it.
  void freeze(pid_t top);
  void thaw(pid_t top);
  bool is_frozen() const { return is_frozen_; }

 private:
  bool is_frozen_ = false;
  std::set<pid_t> stopped_before_;
};

}  // namespace exeat::launcher
