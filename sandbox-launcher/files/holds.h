#pragma once

#include <string>
#include <string_view>

#include "sandbox-launcher/files/changes.h"
#include "sandbox-launcher/files/private_paths.h"

// Which of a sandbox's changes are not to reach the host. All of them are hostile.
namespace exeat::launcher {

constexpr std::string_view kLeadsOut = "it is a link that leads out of the folder";
constexpr std::string_view kConflict = "it was changed on the host meanwhile";

struct Destination {
  // With links resolved. Below it, none is followed.
  std::string top;
  // What differs on the host from a change's `before` is kept, and the sandbox's file goes beside
  // it, with this after its name. If it is empty, the host's is overwritten.
  std::string conflict_suffix;
};

// Fills in `held`, and changes nothing on the host.
void hold_back(Changes& changes, const Destination& destination, const PrivatePaths& private_paths);

// Holds each deletion that could be half of a move whose other half is held.
void hold_halves_of_moves(Changes& changes);

}  // namespace exeat::launcher
