#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace exeat::launcher {

// The target, if there is a link at `path`.
std::optional<std::string> link_on_host(const std::string& path);

// How a path is followed, link by link. Unlike canonical_path(), it goes on where nothing is yet.
struct Way {
  // Every name that is looked up, as an absolute path. A change to any could move the end.
  std::vector<std::string> steps;
  // Empty if the links go round in a circle.
  std::string end;

  using Links = std::function<std::optional<std::string>(const std::string&)>;
  // `path` is absolute.
  static Way to(std::string path, const Links& link_at = link_on_host);
};

}  // namespace exeat::launcher
