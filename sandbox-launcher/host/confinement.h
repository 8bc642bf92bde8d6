#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace exeat::launcher {

// All that the program behind a guest can reach beyond its descriptors and a read-only /usr.
struct Confinement {
  struct File {
    std::string on_host;
    std::string inside;
  };
  struct Copy {
    // In the monitor's own numbering.
    int descriptor = -1;
    std::string inside;
  };

  // Read-only, both.
  std::vector<File> files;
  std::vector<Copy> copies;
  // Empty for none.
  std::string device;
  // Kept out of sight even if it lies below /usr.
  std::string hidden_folder;
  // Further options for bubblewrap, and variables as NAME=value.
  std::vector<std::string> options;
  std::vector<std::string> variables;
  // Whether it stays in the caller's network namespace, or gets an empty one.
  bool shares_network = false;
  // Whether it is root of a user namespace of its own, with a /proc.
  bool is_namespace_root = false;
};

// The command line that runs `command` under bubblewrap: in namespaces of its own, with no
// capabilities, and as nobody where the caller is root.
Result<std::vector<std::string>> confine(const Confinement& confinement,
                                         const std::vector<std::string>& command);

constexpr unsigned kNobody = 65534;
// Whether confine() changes user. Not so for the root of a container without privileges, or of a
// user namespace with one user.
bool can_become_nobody();

}  // namespace exeat::launcher
