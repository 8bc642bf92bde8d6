#include "cli/launch/transfer.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/home.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/files/outbound.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::cli {
namespace {

using launcher::Change;
using launcher::Changes;

// A sandbox chooses these paths, and must fill neither the terminal nor the log with them.
constexpr size_t kMostLines = 50;
constexpr size_t kMostRecordedBytes = size_t{256} << 10U;

// Lists of paths for one record.
class PathLists {
 public:
  void add(std::string_view list, std::string_view text) {
    bytes_ += text.size() + 1;
    if (bytes_ > kMostRecordedBytes) {
      event_["unlisted"] = ++unlisted_;
      return;
    }
    if (!event_.contains(list)) event_[list] = json::array();
    event_[list].get_array().push_back(as_text(text));
  }

  json::object event(std::string_view action, const std::string& host_path,
                     const std::string& place, size_t count) const {
    json::object event = event_;
    event.insert({{"action", action},
                  {"host_path", as_text(host_path)},
                  {"sandbox_path", as_text(place)},
                  {"count", count}});
    return event;
  }

 private:
  json::object event_;
  size_t bytes_ = 0;
  size_t unlisted_ = 0;
};

void report_some(const std::vector<std::string>& lines) {
  for (size_t i = 0; i < std::min(lines.size(), kMostLines); ++i) report(lines[i]);
  if (lines.size() > kMostLines) {
    report(fmt::format("and {} more; see: exeat log", lines.size() - kMostLines));
  }
}

Result<launcher::PrivatePaths> private_paths(LiveSandbox& sandbox) {
  std::vector<std::string> paths =
      texts_at(EXEAT_TRY(sandbox.gateway.call("GET", "/v1/launching")), "private_paths");
  paths.push_back(EXEAT_TRY(cache_folder()));
  for (const std::string& path : sandbox.facts.private_paths) paths.push_back(path);
  return launcher::PrivatePaths(paths);
}

Result<launcher::Screen> screen_for(LiveSandbox& sandbox) {
  if (!flag_at(EXEAT_TRY(sandbox.gateway.post(sandbox.id, "screen")), "has_secrets")) {
    return launcher::Screen();
  }
  return launcher::Screen(
      [&sandbox](std::span<const std::string> pieces) -> Result<std::vector<std::string>> {
        json::object request{{"pieces", json::array()}};
        for (const std::string& piece : pieces) {
          request["pieces"].get_array().emplace_back(to_base64(piece));
        }
        return texts_at(EXEAT_TRY(sandbox.gateway.post(sandbox.id, "screen", request)), "secrets");
      });
}

json::array listed(const Changes& changes) {
  json::array rows;
  for (const Change& change : changes) {
    const launcher::Entry::Kind kind = change.after ? change.after->kind : change.before->kind;
    const std::string_view noun =
        std::map<char, std::string_view>{
            {'f', "file"}, {'d', "folder"}, {'l', "link"}, {'?', "other"}}
            .at(static_cast<char>(kind));
    rows.push_back(
        json::object{{"path", as_text(change.path)},
                     {"change", change.verb()},
                     {"kind", noun},
                     {"lost", change.is_lost},
                     {"held", change.held.empty() ? json::value() : as_text(change.held)}});
  }
  return rows;
}

json::object event_of(const Changes& changes, const std::string& host_path,
                      const std::string& place) {
  PathLists lists;
  std::vector<std::string> lines;
  for (const Change& change : changes) {
    if (change.held.empty()) continue;
    lists.add("held", fmt::format("{}: {}", change.path, change.held));
    lines.push_back(
        fmt::format("held back {}: {}", launcher::below(host_path, change.path), change.held));
  }
  for (const Change& change : changes) {
    if (change.held.empty()) lists.add(change.verb(), change.path);
  }
  report_some(lines);
  return lists.event("out", host_path, place, changes.size() - lines.size());
}

// Nothing on the host changes until all has arrived.
Result<json::array> fetch_and_apply(LiveSandbox& sandbox, launcher::Channel& channel,
                                    const std::string& place, const launcher::Manifest& before,
                                    const launcher::Destination& destination) {
  const launcher::PrivatePaths own = EXEAT_TRY(private_paths(sandbox));
  const UniqueFd staging = EXEAT_TRY(launcher::scratch_file(sandbox.context.home.folder));
  Changes changes =
      EXEAT_TRY(launcher::collect_changes(channel, place, before, staging, sandbox.settings.disk));
  launcher::hold_back(changes, destination, own);
  launcher::apply_changes(changes, destination, staging, own);
  const Result<> recorded = sandbox.note(event_of(changes, destination.top, place));
  if (!recorded) report("the changes are not in the log: " + recorded.error().message);
  return listed(changes);
}

launcher::Destination workspace_of(const LiveSandbox& sandbox) {
  return {sandbox.facts.workspace, ".from-" + sandbox.name};
}

Result<json::array> stop_and_apply(LiveSandbox& sandbox) {
  EXEAT_TRY(sandbox.supervisor.set_paused(false));
  launcher::Channel channel = EXEAT_TRY(sandbox.dial());
  EXEAT_TRY(channel.send(launcher::FrameType::kKillAll));
  EXEAT_TRY(channel.await_done());
  const launcher::Manifest before = EXEAT_TRY(launcher::load_manifest(sandbox.manifest));
  return fetch_and_apply(sandbox, channel, launcher::kWorkspace, before, workspace_of(sandbox));
}

}  // namespace

Result<launcher::Shipment> bring_in(LiveSandbox& sandbox, const std::string& host_path,
                                    const std::string& place, std::string_view name) {
  const launcher::PrivatePaths own = EXEAT_TRY(private_paths(sandbox));
  const launcher::Screen screen = EXEAT_TRY(screen_for(sandbox));
  launcher::Shipment shipment =
      EXEAT_TRY(launcher::survey(host_path, own, screen, sandbox.settings.disk));
  launcher::Channel channel = EXEAT_TRY(sandbox.dial());
  PathLists lists;
  for (const auto& [path, why] : shipment.left_out) {
    lists.add("left_out", fmt::format("{}: {}", path, why));
  }
  json::object event = lists.event("in", shipment.top, place, shipment.entries.size());
  event["bytes"] = shipment.bytes;
  EXEAT_TRY(sandbox.note(event));
  EXEAT_TRY(launcher::ship(channel, shipment, place, name));
  std::vector<std::string> lines;
  lines.reserve(shipment.left_out.size());
  for (const auto& [path, why] : shipment.left_out) {
    lines.push_back(fmt::format("left out {}: {}", launcher::below(shipment.top, path), why));
  }
  report_some(lines);
  return shipment;
}

Result<> bring_workspace_in(LiveSandbox& sandbox, const std::string& host_folder) {
  launcher::Shipment shipment = EXEAT_TRY(bring_in(sandbox, host_folder, launcher::kWorkspace, ""));
  launcher::Channel channel = EXEAT_TRY(sandbox.dial());
  const launcher::Manifest manifest =
      EXEAT_TRY(launcher::stamp(channel, std::move(shipment.entries), launcher::kWorkspace));
  sandbox.manifest = EXEAT_TRY(launcher::store_manifest(manifest));
  return {};
}

Result<json::array> bring_out(LiveSandbox& sandbox, const std::string& place,
                              const std::string& host_path) {
  launcher::Channel channel = EXEAT_TRY(sandbox.dial());
  return fetch_and_apply(sandbox, channel, place, {}, {.top = host_path});
}

size_t count_applied(const json::array& changes) {
  return std::ranges::count_if(
      changes, [](const json::value& change) { return view_at(change, "held").empty(); });
}

bool has_losses(const json::array& changes) {
  return std::ranges::any_of(changes,
                             [](const json::value& change) { return flag_at(change, "lost"); });
}

Result<> refuse_secrets(LiveSandbox& sandbox, const Variables& variables) {
  if (variables.empty()) return {};
  const launcher::Screen screen = EXEAT_TRY(screen_for(sandbox));
  if (!screen) return {};
  std::vector<std::string> values;
  values.reserve(variables.size());
  for (const auto& [name, value] : variables) values.push_back(value);
  const std::vector<std::string> secrets = EXEAT_TRY(screen(values));
  auto variable = variables.begin();
  for (size_t i = 0; i < secrets.size() && variable != variables.end(); ++i, ++variable) {
    if (secrets[i].empty()) continue;
    return fail(
        "--env {} holds the secret {}; leave it out, and let the sandbox use the placeholder",
        variable->first, secrets[i]);
  }
  return {};
}

Result<json::array> workspace_changes(LiveSandbox& sandbox) {
  const launcher::Manifest before = EXEAT_TRY(launcher::load_manifest(sandbox.manifest));
  launcher::Channel channel = EXEAT_TRY(sandbox.dial());
  Changes changes = EXEAT_TRY(
      launcher::collect_changes(channel, launcher::kWorkspace, before, {}, sandbox.settings.disk));
  if (!sandbox.facts.workspace.empty()) {
    launcher::hold_back(changes, workspace_of(sandbox), EXEAT_TRY(private_paths(sandbox)));
  }
  return listed(changes);
}

Result<json::array> bring_workspace_back(LiveSandbox& sandbox) {
  EXEAT_TRY(sandbox.gateway.post(sandbox.id, "cut-off"));
  Result<json::array> changes = stop_and_apply(sandbox);
  if (changes) return changes;
  json::object event = PathLists().event("out", sandbox.facts.workspace, launcher::kWorkspace, 0);
  event["error"] = as_text(changes.error().message);
  static_cast<void>(sandbox.note(event));
  return changes;
}

}  // namespace exeat::cli
