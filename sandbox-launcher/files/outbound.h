#pragma once

#include <string>

#include "base/file.h"
#include "sandbox-launcher/files/changes.h"
#include "sandbox-launcher/files/private_paths.h"

// Files on their way back to the host. All of it is hostile.
namespace exeat::launcher {

// Says which changes to the tree at `top` must not be applied, whatever state that is in.
void hold_back(Changes& changes, const std::string& top, const PrivatePaths& private_paths);

struct Destination {
  // With links resolved. Below it, none is followed.
  std::string top;
  // What differs on the host from a change's `before` is kept, and the sandbox's file goes beside
  // it, with this after its name. If it is empty, the host's is overwritten.
  std::string conflict_suffix;
};

// Applies those that are not held, and holds those that cannot be. Each file changes at one stroke.
void apply_changes(Changes& changes, const Destination& destination, const UniqueFd& staging,
                   const PrivatePaths& private_paths);

}  // namespace exeat::launcher
