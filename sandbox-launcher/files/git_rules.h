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

 private:
  void ask_git();
  // With `changes_too`, as it would be after them.
  bool is_repository(const std::string& folder, bool changes_too) const;

  std::string top_;
  // Absolute and in lower case.
  std::set<std::string> arriving_;
  // Hooks and config files outside .git.
  std::vector<std::string> elsewhere_;
  mutable std::map<std::pair<std::string, bool>, bool> repositories_;
};

}  // namespace exeat::launcher
