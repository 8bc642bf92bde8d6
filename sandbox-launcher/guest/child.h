#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/channel/protocol.h"
#include "sandbox-launcher/guest/guard.h"

namespace exeat::launcher::guest {

// A command, and the agent's ends of its streams, none of which blocks. On a terminal `input` and
// `output` are both its master side.
struct Child {
  pid_t pid = 0;
  UniqueFd input;
  UniqueFd output;
  // Empty when errors go to the terminal.
  UniqueFd errors;
};

// A program that cannot be run is no error here: it exits with 126 or 127, as in a shell.
Result<Child> start_child(const Command& command, const Guard& guard);

void resize_terminal(int terminal, WindowSize size);

}  // namespace exeat::launcher::guest
