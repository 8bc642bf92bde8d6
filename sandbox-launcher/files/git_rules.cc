#include "sandbox-launcher/files/git_rules.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/ascii.h"
#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/files/private_paths.h"
#include "sandbox-launcher/host/process.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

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
  if (!changes.empty()) ask_git();
}

// Neither call runs a hook. A hook may be a link to a file that is tracked.
void GitRules::ask_git() {
  std::string hooks = top_ + "/.git/hooks";
  if (const Result<std::string> git = find_program("git", "git")) {
    const std::vector<std::string> variables = own_variables({"HOME", "XDG_CONFIG_HOME"});
    if (const auto said =
            run_to_end({{*git, "-C", top_, "rev-parse", "--git-path", "hooks"}, variables})) {
      hooks = resolve_path(top_, trim(*said));
    }
    const auto origins =
        run_to_end({{*git, "-C", top_, "config", "--list", "--show-origin", "--null"}, variables});
    for (std::string_view rest = origins ? *origins : std::string_view(); !rest.empty();) {
      std::string_view origin = take_until(rest, '\0');
      std::string_view value = take_until(rest, '\0');
      const std::string_view key = take_until(value, '\n');
      take_until(origin, ':');
      const std::string file = resolve_path(top_, origin);
      elsewhere_.push_back(canonical_path(file));
      // What it includes need not be there yet.
      if (key.starts_with("include") && key.ends_with(".path")) {
        elsewhere_.push_back(canonical_path(resolve_path(parent_folder(file), value)));
      }
    }
  }
  for (const std::string& name : names_in(hooks)) {
    elsewhere_.push_back(canonical_path(below(hooks, name)));
  }
  if (!canonical_path(hooks).ends_with("/.git/hooks")) elsewhere_.push_back(canonical_path(hooks));
  std::ranges::sort(elsewhere_);
  elsewhere_.erase(std::ranges::unique(elsewhere_).begin(), elsewhere_.end());
}

bool GitRules::holds(const Change& change) const {
  const std::string path = below(top_, change.path);
  const std::string lower = to_lower(path);
  if (lower.find("/.config/git/") != std::string::npos ||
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
