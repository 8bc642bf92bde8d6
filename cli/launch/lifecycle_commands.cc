#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "base/file.h"
#include "base/json.h"
#include "base/result.h"
#include "cli/launch/launch.h"
#include "cli/launch/transfer.h"
#include "cli/output.h"

namespace exeat::cli {
namespace {

Result<int> set_paused(const Context& context, const std::string& id_or_name, bool is_paused) {
  LiveSandbox sandbox = EXEAT_TRY(LiveSandbox::reach(context, id_or_name));
  // What lets a sandbox act is recorded first; what stops it takes effect regardless.
  if (!is_paused) EXEAT_TRY(sandbox.note({{"action", "resumed"}}));
  EXEAT_TRY(sandbox.supervisor.set_paused(is_paused));
  if (is_paused) EXEAT_TRY(sandbox.note({{"action", "paused"}}));
  const std::string_view state = is_paused ? "paused" : "active";
  return print_outcome(context,
                       json::object{{"id", sandbox.id}, {"name", sandbox.name}, {"state", state}},
                       fmt::format("{} is {}.", sandbox.name, state));
}

Result<int> remove_one(const Context& context, const std::string& id_or_name,
                       const RemoveOptions& options) {
  LiveSandbox sandbox = EXEAT_TRY(LiveSandbox::reach(context, id_or_name));
  const std::string& folder = sandbox.facts.workspace;
  const bool brings_back = !options.discard && !folder.empty();
  // A sandbox whose time is up cannot wait for an operator.
  const bool by_hand = options.reason == RemoveOptions().reason;
  if (brings_back && by_hand && access(folder.c_str(), W_OK | X_OK) != 0) {
    return fail("cannot write to the workspace {}: {}; mend that, or add --discard", folder,
                errno_text(errno));
  }
  const Result<json::array> ended = sandbox.end(
      {.reason = options.reason, .brings_files_back = brings_back, .can_be_retried = by_hand});
  sandbox.supervisor.leave();
  if (!ended) return ended.error();
  const std::string more =
      brings_back ? fmt::format(" Changes applied to {}: {}.", folder, count_applied(*ended)) : "";
  EXEAT_TRY(print_outcome(
      context, json::object{{"id", sandbox.id}, {"name", sandbox.name}, {"changes", *ended}},
      fmt::format("{} is removed.{}", sandbox.name, more)));
  if (!has_losses(*ended)) return kSuccess;
  return fail("some changes of {} are lost, for the reasons above; check {}", sandbox.name, folder);
}

}  // namespace

Result<int> sandbox_create(const Context& context, const LaunchOptions& options) {
  fill_closed_streams();
  const LiveSandbox sandbox = EXEAT_TRY(launch(context, options, true));
  return print_json(json::object{{"id", sandbox.id},
                                 {"name", sandbox.name},
                                 {"isolation", sandbox.settings.isolation},
                                 {"backend", sandbox.facts.monitor},
                                 {"accelerator", sandbox.facts.accelerator}});
}

Result<int> sandbox_pause(const Context& context, const std::string& id_or_name) {
  return set_paused(context, id_or_name, true);
}

Result<int> sandbox_resume(const Context& context, const std::string& id_or_name) {
  return set_paused(context, id_or_name, false);
}

Result<int> sandbox_remove(const Context& context, const RemoveOptions& options) {
  int status = kSuccess;
  for (const std::string& id_or_name : options.sandboxes) {
    const Result<int> removed = remove_one(context, id_or_name, options);
    if (removed) continue;
    report(removed.error().message);
    status = kFailure;
  }
  return status;
}

}  // namespace exeat::cli
