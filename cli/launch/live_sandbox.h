#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/json.h"
#include "base/result.h"
#include "cli/launch/facts.h"
#include "cli/launch/gateway_calls.h"
#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/command/relay.h"
#include "sandbox-launcher/supervisor/supervisor_link.h"

namespace exeat::cli {

// A sandbox that exeat has booted, as one command reaches it.
struct LiveSandbox {
  const Context& context;
  GatewayCalls gateway;
  launcher::SupervisorLink supervisor;
  std::string id;
  std::string name;
  Facts facts;
  config::SandboxSettings settings;
  // Of the workspace as it came in.
  UniqueFd manifest;
  // Called when nothing of ours can keep a command from starting any more.
  std::function<void()> on_start;

  // `context` must outlive it.
  static Result<LiveSandbox> reach(const Context& context, const std::string& id_or_name);

  Result<launcher::Channel> dial();
  // Records that this was done to it.
  Result<> note(const json::object& event);
  // Runs one command, and records it before and after.
  Result<launcher::Outcome> run(const std::vector<std::string>& arguments, const Variables& more,
                                const std::string& folder);

  struct Ending {
    std::string_view reason;
    std::optional<int> status;
    bool brings_files_back = true;
    // Somebody is there to mend what keeps them from coming back.
    bool can_be_retried = false;
  };
  // Gives the workspace's changes, as `sandbox diff` lists them. Unless that can be retried,
  // the sandbox is ended even after a failure. Call supervisor.leave() to wait for that.
  Result<json::array> end(const Ending& ending);
};

// Else a socket could take the number of a closed stream, and be fed the guest's output.
void fill_closed_streams();

}  // namespace exeat::cli
