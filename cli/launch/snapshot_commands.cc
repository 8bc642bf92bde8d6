#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "base/json.h"
#include "base/result.h"
#include "cli/launch/commands.h"
#include "cli/launch/live_sandbox.h"
#include "cli/output.h"
#include "sandbox-launcher/supervisor/snapshot.h"

namespace exeat::cli {

using launcher::Snapshot;

Result<int> sandbox_snapshot(const Context& context, const TwoWords& words) {
  const std::string& name = words.second;
  LiveSandbox sandbox = EXEAT_TRY(LiveSandbox::reach(context, words.first));
  const launcher::Draft draft = EXEAT_TRY(Snapshot::begin(context.home, name));
  EXEAT_TRY(sandbox.supervisor.save(draft.path()));
  // Only now, so that it has every mark that the saved memory may have earned.
  const json::value parent = EXEAT_TRY(sandbox.gateway.call("GET", "/v1/sandboxes/" + sandbox.id));
  if (view_at(parent, "state") != "active") {
    return fail(
        "{} is {}, and a clone of it would not be; copy out what you need with `exeat sandbox cp`",
        sandbox.name, view_at(parent, "state"));
  }
  json::object heritage = sandbox.facts.to_json();
  for (const std::string_view key : {"profile", "user", "marks", "names"}) {
    heritage[key] = parent.at(key);
  }
  heritage["parent"] = sandbox.id;
  heritage["created"] = format_time(wall_now());
  const config::SandboxSettings& settings = sandbox.settings;
  const Snapshot snapshot{
      .monitor = sandbox.facts.monitor,
      .accelerator = sandbox.facts.accelerator,
      .shape = {settings.cpus, settings.memory, settings.disk, settings.processes},
      .heritage = std::move(heritage)};
  EXEAT_TRY(sandbox.note({{"action", "snapshot"}, {"snapshot", name}}));
  EXEAT_TRY(snapshot.commit(draft, name, sandbox.facts.image_folder, sandbox.manifest));
  return print_outcome(context, json::object{{"name", name}, {"parent", sandbox.id}},
                       fmt::format("Saved. To make a clone: exeat sandbox create --from {}", name));
}

Result<int> snapshot_list(const Context& context) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"name", "created", "profile", "user", "marks", "parent", "error"});
  json::array rows;
  for (const std::string& name : launcher::names_in(context.home.snapshots())) {
    const Result<Snapshot> snapshot = Snapshot::open(context.home, name);
    json::object row{{"name", as_text(name)}};
    if (!snapshot) row["error"] = as_text(snapshot.error().message);
    for (const std::string_view key : kColumns) {
      const json::value* const value = snapshot ? member(snapshot->heritage, key) : nullptr;
      if (value != nullptr) row[key] = *value;
    }
    rows.push_back(std::move(row));
  }
  return print_list(context, rows, kColumns);
}

Result<int> snapshot_remove(const Context& context, const std::string& name) {
  EXEAT_TRY(Snapshot::remove(context.home, name));
  return print_outcome(context, json::object{{"name", name}},
                       fmt::format("The snapshot {} is removed.", name));
}

}  // namespace exeat::cli
