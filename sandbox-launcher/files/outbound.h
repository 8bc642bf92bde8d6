#pragma once

#include "base/file.h"
#include "sandbox-launcher/files/holds.h"

namespace exeat::launcher {

// Applies what hold_back() has let through, and holds what cannot be applied. Each file changes at
// one stroke, and deletions come last.
void apply_changes(Changes& changes, const Destination& destination, const UniqueFd& staging,
                   const PrivatePaths& private_paths);

}  // namespace exeat::launcher
