#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "sandbox-launcher/files/changes.h"

namespace exeat::launcher {

// Tells apart the changes that could make git on the host run a program. What a repository may take
// is listed, and all else in it is held: it has many more such files than hooks and config.
class GitRules {
 public:
  // Of the tree at `top` as it is on the host, before `changes`.
  GitRules(const std::string& top, const Changes& changes);

  bool holds(const Change& change) const;
  // The host's .git, or bare repository, that it lies in. Empty for none.
  std::string repository_of(const Change& change) const;

 private:
  void ask_git(const std::string& folder);
  void guard_hooks(const std::string& folder);
  void guard(const std::string& path);
  // With `changes_too`, as it would be after them.
  bool is_repository(const std::string& folder, bool changes_too) const;

  std::string top_;
  // Absolute and in lower case.
  std::set<std::string> arriving_;
  // Hooks and config files outside .git.
  std::set<std::string> elsewhere_;
  // The folders and links on the ways to those, in lower case.
  std::set<std::string> steps_;
  mutable std::map<std::pair<std::string, bool>, bool> repositories_;
};

}  // namespace exeat::launcher
