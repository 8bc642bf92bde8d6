#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/digest.h"
#include "sandbox-launcher/channel/protocol.h"
#include "sandbox-launcher/supervisor/supervisor_link.h"

namespace exeat::launcher {

struct CommandLimits {
  // Counted from the start of the command.
  std::optional<Duration> timeout;
  std::optional<uint64_t> output;
  // For the agent to say that the command has started.
  Duration patience{};
};

struct Outcome {
  struct Stream {
    uint64_t bytes = 0;
    std::string sha256;
  };

  // "exited", "timeout", "output", "failed", or the one of kGuestLimits that a command met and
  // did not get over.
  std::string_view reason = "exited";
  // Absent if exeat had to end the command.
  std::optional<int> status;
  // For the operator, a line each.
  std::vector<std::string> explanations;
  // The agent has sent what no honest one would.
  bool has_lied = false;
  Stream output;
  Stream errors;
};

// Runs `command` with this process's streams, terminal and signals as its own, until it ends or
// must be ended. There must be no other thread.
Outcome relay_command(SupervisorLink& supervisor, UniqueFd channel, Command command,
                      const CommandLimits& limits);

}  // namespace exeat::launcher
