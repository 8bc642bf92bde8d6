#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "base/result.h"
#include "cli/launch/live_sandbox.h"
#include "sandbox-launcher/files/changes.h"
#include "sandbox-launcher/files/inbound.h"

// Moving files in and out of a sandbox. Each step is recorded, and what stays behind is named on
// standard error. Changes are given as objects with `path`, `change`, `kind`, `held` and `lost`.
namespace exeat::cli {

// As launcher::ship(). The sandbox is first marked private.
Result<launcher::Shipment> bring_in(LiveSandbox& sandbox, const std::string& host_path,
                                    const std::string& place, std::string_view name);
// Fills in the sandbox's manifest.
Result<> bring_workspace_in(LiveSandbox& sandbox, const std::string& host_folder);

// What is at `place` becomes `host_path`, over whatever is there.
Result<json::array> bring_out(LiveSandbox& sandbox, const std::string& place,
                              const std::string& host_path);
Result<json::array> workspace_changes(LiveSandbox& sandbox);
// For a sandbox that has been closed. It first loses its network and its processes.
Result<json::array> bring_workspace_back(LiveSandbox& sandbox);

size_t count_applied(const json::array& changes);
// Whether any stayed behind by a failure, and by no rule.
bool has_losses(const json::array& changes);

// Fails if a value holds one of the sandbox's secrets.
Result<> refuse_secrets(LiveSandbox& sandbox, const Variables& variables);

}  // namespace exeat::cli
