#include "sandbox-launcher/files/git_rules.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/ascii.h"
#include "base/file.h"
#include "base/home.h"
#include "base/result.h"
#include "sandbox-launcher/files/private_paths.h"
#include "sandbox-launcher/files/way.h"
#include "sandbox-launcher/host/process.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxConfig = size_t{16} << 20U;

// In lower case, since a file system may ignore case.
constexpr auto kDataFolders = std::to_array<std::string_view>(
    {"objects", "refs", "logs", "reftable", "branches", "lfs/objects", "rr-cache"});
constexpr auto kDataFiles = std::to_array<std::string_view>(
    {"head", "orig_head", "fetch_head", "merge_head", "cherry_pick_head", "revert_head",
     "auto_merge", "index", "packed-refs", "shallow", "description", "commit_editmsg", "merge_msg",
     "merge_mode", "info/exclude", "info/refs"});
constexpr auto kPlainFolders = std::to_array<std::string_view>({"", "hooks", "info", "lfs"});
// By these git knows a bare repository, and takes orders from it.
constexpr auto kSigns = std::to_array<std::string_view>(
    {"head", "objects", "commondir", "config", "config.worktree", "hooks"});
// Where tools and people keep hooks and config by custom.
constexpr auto kCustomary = std::to_array<std::string_view>({".husky", ".githooks", ".gitconfig"});

template <typename List>
bool is_in(const List& list, std::string_view name) {
  return std::ranges::find(list, name) != list.end();
}

// Windows, below WSL, drops dots and spaces from the end of a name, and has short names.
bool is_dot_git(std::string_view name) {
  name = name.substr(0, name.find_last_not_of(". ") + 1);
  return name == ".git" || name == "git~1";
}

// `path` is below a repository's own folder.
bool is_data(std::string_view path, const Change& change) {
  if (change.brings(Entry::Kind::kLink) || path.ends_with("alternates")) return false;
  if (is_in(kPlainFolders, path)) return !change.before && change.brings(Entry::Kind::kFolder);
  const bool is_sample = parent_of(path) == "hooks" && path.ends_with(".sample");
  return is_sample || is_in(kDataFiles, path) || path.starts_with("sharedindex.") ||
         std::ranges::any_of(kDataFolders,
                             [&](std::string_view folder) { return is_within(path, folder); });
}

}  // namespace

GitRules::GitRules(const std::string& top, const Changes& changes) : top_(top) {
  for (const Change& change : changes) {
    if (change.after && is_in(kSigns, to_lower(name_in(below(top, change.path))))) {
      arriving_.insert(to_lower(below(top, change.path)));
    }
  }
  std::set<std::string> folders;
  for (const Change& change : changes) {
    const std::string path = below(top, change.path);
    for (std::string_view above = parent_of(path);
         !above.empty() && folders.emplace(above).second;) {
      above = parent_of(above);
    }
  }
  for (const std::string& folder : folders) {
    if (path_exists(folder + "/.git") || is_repository(folder, false)) ask_git(folder);
  }
}

// Neither call runs anything of the repository's, so it may be anybody's.
void GitRules::ask_git(const std::string& folder) {
  const auto git = [&](std::initializer_list<std::string> arguments) -> Result<std::string> {
    Program program{.environment = own_variables({"HOME", "XDG_CONFIG_HOME"})};
    program.arguments.push_back(EXEAT_TRY(find_program("git", "git")));
    program.arguments.insert(program.arguments.end(), {"-c", "safe.directory=*", "-C", folder});
    program.arguments.insert(program.arguments.end(), arguments);
    return run_to_end(std::move(program));
  };
  const Result<std::string> hooks = git({"rev-parse", "--git-path", "hooks"});
  const Result<std::string> config = git({"config", "--list", "--show-origin", "--null"});
  guard_hooks(resolve_path(folder, hooks ? trim(*hooks) : ".git/hooks"));
  guard(folder + "/.git/config");
  if (!hooks || !config) {
    // Without git's word, a config that points elsewhere could point anywhere.
    const Result<std::string> text = read_file(folder + "/.git/config", kMaxConfig);
    const std::string lower = to_lower(text ? *text : "");
    if (lower.find("hookspath") != std::string::npos ||
        lower.find("[include") != std::string::npos) {
      guard(folder);
    }
    return;
  }
  for (std::string_view rest = *config; !rest.empty();) {
    std::string_view origin = take_until(rest, '\0');
    std::string_view value = take_until(rest, '\0');
    const std::string_view key = take_until(value, '\n');
    if (take_until(origin, ':') != "file") continue;
    const std::string file = resolve_path(folder, origin);
    guard(file);
    // What it includes need not be there yet.
    if (!key.starts_with("include") || !key.ends_with(".path")) continue;
    guard(value.starts_with("~/")
              ? below(environment_variable("HOME").value_or("/"), value.substr(2))
              : resolve_path(parent_folder(file), value));
  }
}

// A hook may be a link to a file that is tracked.
void GitRules::guard_hooks(const std::string& folder) {
  for (const std::string& name : names_in(folder)) {
    if (!name.ends_with(".sample")) guard(below(folder, name));
  }
  if (!Way::to(folder).end.ends_with("/.git/hooks")) guard(folder);
}

void GitRules::guard(const std::string& path) {
  const Way way = Way::to(path);
  for (const std::string& step : way.steps) steps_.insert(to_lower(step));
  if (!way.end.empty()) elsewhere_.insert(way.end);
}

std::string GitRules::repository_of(const Change& change) const {
  const std::string path = below(top_, change.path);
  for (std::string_view above = parent_of(path); !above.empty(); above = parent_of(above)) {
    if (is_repository(std::string(above), false)) return std::string(above);
  }
  return {};
}

bool GitRules::holds(const Change& change) const {
  const std::string path = below(top_, change.path);
  const std::string lower = to_lower(path);
  const bool is_new_folder = !change.before && change.brings(Entry::Kind::kFolder);
  if ((steps_.contains(lower) && !is_new_folder) ||
      lower.find("/.config/git/") != std::string::npos ||
      std::ranges::any_of(elsewhere_,
                          [&](const std::string& other) { return is_within(path, other); })) {
    return true;
  }
  // The innermost repository decides.
  for (size_t end = path.size(); end > 0; end = path.rfind('/', end - 1)) {
    const std::string folder = path.substr(0, end);
    const std::string_view name = name_in(std::string_view(lower).substr(0, end));
    const std::string_view inside = std::string_view(lower).substr(std::min(end + 1, lower.size()));
    if (is_in(kCustomary, name)) return true;
    if (is_dot_git(name) || is_repository(folder, false)) return !is_data(inside, change);
    if (is_in(kSigns, inside.substr(0, inside.find('/'))) && is_repository(folder, true)) {
      return true;
    }
  }
  return false;
}

bool GitRules::is_repository(const std::string& folder, bool changes_too) const {
  const auto [known, is_new] = repositories_.try_emplace({folder, changes_too});
  const auto has = [&](const char* name) {
    return Entry::at(AT_FDCWD, below(folder, name), "") ||
           (changes_too && arriving_.contains(to_lower(below(folder, name))));
  };
  if (is_new) known->second = has("HEAD") && (has("objects") || has("commondir"));
  return known->second;
}

}  // namespace exeat::launcher
