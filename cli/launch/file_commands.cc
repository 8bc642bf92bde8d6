#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "base/file.h"
#include "base/json.h"
#include "base/result.h"
#include "cli/launch/commands.h"
#include "cli/launch/transfer.h"
#include "cli/output.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::cli {
namespace {

// One side of a copy. A path on the host with a colon in its first name is written with ./ first.
struct Side {
  std::string sandbox;
  std::string path;

  explicit Side(const std::string& text) : path(text) {
    const size_t colon = text.find_first_of(":/");
    if (colon == std::string::npos || colon == 0 || text[colon] != ':') return;
    sandbox = text.substr(0, colon);
    path = text.substr(colon + 1);
  }

  // What it is called inside a folder that it is copied into; empty for that folder itself.
  std::string name() const {
    const std::string name(
        launcher::name_in(std::string_view(path).substr(0, path.find_last_not_of('/') + 1)));
    return name == "." || name == ".." ? "" : name;
  }
};

Result<int> copy_in(const Context& context, const Side& from, const Side& to) {
  if (!path_exists(from.path)) return fail("there is no {} here; check the path", from.path);
  LiveSandbox sandbox = EXEAT_TRY(LiveSandbox::reach(context, to.sandbox));
  const launcher::Shipment shipment = EXEAT_TRY(
      bring_in(sandbox, from.path, resolve_path(sandbox.facts.folder(), to.path), from.name()));
  json::array left_out;
  for (const auto& [path, why] : shipment.left_out) {
    left_out.push_back(json::object{{"path", as_text(path)}, {"reason", why}});
  }
  if (context.json) {
    EXEAT_TRY(print_json(json::object{{"count", shipment.entries.size()}, {"left_out", left_out}}));
  }
  return left_out.empty() ? kSuccess : kFailure;
}

// By way of a file, so that it is screened and recorded like any other.
Result<int> copy_from_input(const Context& context, const Side& to, bool is_executable) {
  constexpr size_t kMaxInputBytes = size_t{1} << 30U;
  LiveSandbox sandbox = EXEAT_TRY(LiveSandbox::reach(context, to.sandbox));
  const std::string bytes = EXEAT_TRY(read_all(STDIN_FILENO, "standard input", kMaxInputBytes));
  std::string folder = environment_variable("TMPDIR").value_or("/tmp") + "/exeat-input-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    return fail("cannot make {}: {}; set TMPDIR", folder, errno_text(errno));
  }
  const std::string file = folder + "/input";
  const Result<> made = create_file(file, bytes, is_executable ? 0755 : 0644);
  const Result<launcher::Shipment> shipment =
      made ? bring_in(sandbox, file, resolve_path(sandbox.facts.folder(), to.path), "")
           : made.error();
  launcher::remove_tree(folder);
  if (!shipment) return shipment.error();
  if (!shipment->left_out.empty()) {
    return fail("{} was not written: {}", to.path, shipment->left_out.begin()->second);
  }
  return context.json ? print_json(json::object{{"bytes", bytes.size()}}) : kSuccess;
}

Result<int> copy_out(const Context& context, const Side& from, const Side& to) {
  std::error_code error;
  const bool is_folder = std::filesystem::is_directory(to.path, error);
  // The last name is not followed if it is a link: an earlier copy may have made it.
  const std::string name = is_folder ? from.name() : to.name();
  const std::string folder = is_folder ? to.path : parent_folder(to.path);
  if (!std::filesystem::is_directory(folder, error)) {
    return fail("there is no folder {} here; make it first", folder);
  }
  LiveSandbox sandbox = EXEAT_TRY(LiveSandbox::reach(context, from.sandbox));
  const json::array changes =
      EXEAT_TRY(bring_out(sandbox, resolve_path(sandbox.facts.folder(), from.path),
                          launcher::below(canonical_path(folder), name)));
  if (context.json) EXEAT_TRY(print_json(changes));
  return count_applied(changes) == changes.size() ? kSuccess : kFailure;
}

}  // namespace

Result<int> sandbox_copy(const Context& context, const CopyOptions& options) {
  const Side from(options.from);
  const Side to(options.to);
  if (options.from == "-" && !to.sandbox.empty()) {
    return copy_from_input(context, to, options.is_executable);
  }
  if (from.sandbox.empty() != to.sandbox.empty()) {
    return from.sandbox.empty() ? copy_in(context, from, to) : copy_out(context, from, to);
  }
  report("just one of the two paths must be in a sandbox; write that one as ID:PATH");
  return kBadUsage;
}

Result<int> sandbox_diff(const Context& context, const std::string& id_or_name) {
  constexpr auto kColumns = std::to_array<std::string_view>({"change", "kind", "path", "held"});
  LiveSandbox sandbox = EXEAT_TRY(LiveSandbox::reach(context, id_or_name));
  if (!sandbox.manifest) {
    return fail("{} has no workspace; give it one with --workspace when you create it",
                sandbox.name);
  }
  return print_list(context, EXEAT_TRY(workspace_changes(sandbox)), kColumns);
}

}  // namespace exeat::cli
