#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace exeat::policy {

// Both are in normal form.
struct PathReading {
  std::string_view path;
  // The first reading of the same request.
  std::string_view as_sent;
};

// The path of a rule. Matching allocates nothing, and its time is linear in the request's path.
class PathPattern {
 public:
  // Matches every path.
  PathPattern() = default;

  // `text` starts with '/'.
  static Result<PathPattern> parse(std::string_view text);

  bool is_any() const { return globs_.empty(); }
  bool is_root() const { return !is_any() && globs_.front() == "/"; }

  // Whole segments with which every path that it matches begins, in some letter case.
  std::string_view stem() const;

  bool matches(const PathReading& reading) const;
  // In any letter case, and with or without a trailing slash.
  bool matches_widely(const PathReading& reading) const;
  // True only if this matches every path that `other` does.
  bool covers(const PathPattern& other) const;

 private:
  // The pattern as written, then its other readings: those of /a%2fb include /a/b.
  std::vector<std::string> globs_;
};

}  // namespace exeat::policy
