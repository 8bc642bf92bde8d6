#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace exeat::launcher {

// A root file system, in a folder that never changes once it is there. It holds nothing of
// exeat's own, so it outlasts upgrades.
struct Image {
  std::string folder;
  // Of an import's manifest, or else of the file system: "sha256:" and hex.
  std::string digest;
  // NAME=value, from an import's configuration.
  std::vector<std::string> environment;
  // Where it keeps trusted roots, beside the usual bundle.
  std::vector<std::string> trust_stores;

  static Result<Image> in(const std::string& folder);

  std::string root() const { return folder + "/root.erofs"; }
  // The same as plain files, which belong to whom confine() runs as. Made on first use.
  Result<std::string> tree() const;

  // Only the default image has these. They boot every other too.
  std::string kernel() const { return folder + "/vmlinux"; }
  std::string module(std::string_view name) const { return fmt::format("{}/{}.ko", folder, name); }
  Result<std::string> kernel_digest() const;
};

}  // namespace exeat::launcher
