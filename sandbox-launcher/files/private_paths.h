#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace exeat::launcher {

// What of exeat's own no sandbox may get or change.
class PrivatePaths {
 public:
  explicit PrivatePaths(const std::vector<std::string>& paths);

  // Whether `path` is one of them or lies in one, by any name.
  bool covers(const std::string& path) const;
  // Quicker, for a walk that has asked of every folder above. It follows no link.
  bool is_one(const std::string& path) const;

 private:
  std::vector<std::string> paths_;
  std::set<std::pair<dev_t, ino_t>> files_;
};

// Whether `path` is `folder` or lies in it, by their letters alone and in any letter case.
bool is_within(std::string_view path, std::string_view folder);

}  // namespace exeat::launcher
