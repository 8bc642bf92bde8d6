#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "cli/launch/commands.h"
#include "cli/launch/facts.h"
#include "cli/launch/gateway_calls.h"
#include "sandbox-launcher/supervisor/boot.h"
#include "sandbox-launcher/supervisor/snapshot.h"

namespace exeat::cli {

// What the flags, the profile and the snapshot, if there is one, add up to.
struct LaunchPlan {
  // With what a clone takes from its parent filled in.
  LaunchOptions options;
  std::optional<launcher::Snapshot> snapshot;
  // Those that are known before the boot.
  Facts facts;
  config::SandboxSettings settings;
  // The host's folder, with links resolved. Empty for none.
  std::string workspace;
  launcher::BootPlan boot;

  // Finds what is wrong with the flags, before anything is started.
  static Result<LaunchPlan> check(const Context& context, const LaunchOptions& options);
  // Adds the profile, and the back ends. May build an image.
  Result<> complete(const Context& context, GatewayCalls& gateway);

  const launcher::Blueprint& blueprint() const { return boot.backends.front()->blueprint(); }
};

Result<launcher::Blueprint> blueprint_of(const Context& context,
                                         const config::SandboxSettings& settings,
                                         launcher::Image image);

}  // namespace exeat::cli
