#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/files/manifest.h"

namespace exeat::launcher {

// One difference between what went into a sandbox and what it has now. `after` is untrusted.
struct Change {
  std::string path;
  // Absent for what was added, and for what was deleted.
  std::optional<Entry> before;
  std::optional<Entry> after;
  // Where a file's new bytes begin in the staging file.
  uint64_t offset = 0;
  // Why it is not applied; empty if it is.
  std::string held;

  // It is held, but the sandbox's file is put beside the host's.
  bool goes_beside = false;
  // It is held by a failure, and by no rule.
  bool is_lost = false;

  void lose(std::string why) {
    held = std::move(why);
    is_lost = true;
  }
  // "added", "modified" or "deleted".
  std::string_view verb() const;
  bool brings(Entry::Kind kind) const { return after && after->kind == kind; }
};

// In the order of their paths.
using Changes = std::vector<Change>;

// Compares the guest's tree at `place` with `before`. The new bytes go to `staging`, if there is
// one. Files past `most_bytes` in all are held.
Result<Changes> collect_changes(Channel& channel, const std::string& place, const Manifest& before,
                                const UniqueFd& staging, uint64_t most_bytes);

}  // namespace exeat::launcher
