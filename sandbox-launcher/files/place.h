#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "sandbox-launcher/channel/entry.h"

namespace exeat::launcher {

// One name in a folder of the host that was reached without following a link.
struct Place {
  // Empty if there is no such folder.
  UniqueFd folder;
  std::string name;

  // Of `path` below `top`. With `makes_folders`, those on the way are made if they are missing.
  static Place of(const std::string& top, const std::string& path, bool makes_folders = false);

  // Whether the host has just this there, or nothing if there is no `entry`.
  bool has(const std::optional<Entry>& entry) const;
  // What root brings into someone's folder is theirs.
  void adopt(const std::string& file) const;
};

}  // namespace exeat::launcher
