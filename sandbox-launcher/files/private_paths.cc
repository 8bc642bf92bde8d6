#include "sandbox-launcher/files/private_paths.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/file.h"

namespace exeat::launcher {

PrivatePaths::PrivatePaths(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    paths_.push_back(canonical_path(path));
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) files_.emplace(status.st_dev, status.st_ino);
  }
}

bool PrivatePaths::covers(const std::string& path) const {
  const std::string real = canonical_path(path);
  for (std::string above = real; above.size() > 1; above = parent_folder(above)) {
    if (is_one(above)) return true;
  }
  return std::ranges::any_of(paths_, [&](const std::string& own) { return is_within(real, own); });
}

bool PrivatePaths::is_one(const std::string& path) const {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && files_.contains({status.st_dev, status.st_ino});
}

bool is_within(std::string_view path, std::string_view folder) {
  return starts_with_ignoring_case(path, folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/' || folder.ends_with('/'));
}

}  // namespace exeat::launcher
