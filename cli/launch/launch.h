#pragma once

#include "base/result.h"
#include "cli/launch/commands.h"
#include "cli/launch/live_sandbox.h"

namespace exeat::cli {

// Boots a sandbox, or takes one from the pool, and has it admitted and set up. Unless it `stays`,
// it ends with this process. There must be no other thread.
Result<LiveSandbox> launch(const Context& context, const LaunchOptions& options, bool stays);

}  // namespace exeat::cli
