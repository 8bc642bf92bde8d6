#include "policy/path_pattern.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/text.h"
#include "policy/path_readings.h"

namespace exeat::policy {
namespace {

constexpr std::string_view kAnyDepth = "**";

using SameCase = std::equal_to<char>;

struct AnyCase {
  bool operator()(char a, char b) const { return to_lower(a) == to_lower(b); }
};

template <typename Same>
bool begins_with(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() &&
         std::equal(prefix.begin(), prefix.end(), text.begin(), Same{});
}

// `path` starts with the slash before the segment.
std::string_view take_segment(std::string_view& path) {
  const size_t end = std::min(path.find('/', 1), path.size());
  const std::string_view segment = path.substr(1, end - 1);
  path.remove_prefix(end);
  return segment;
}

// Taking the first occurrence of each piece between stars is never wrong, so nothing backtracks.
template <typename Same>
bool segment_matches(std::string_view glob, std::string_view text) {
  if (glob.find('*') == kNowhere) {
    return glob.size() == text.size() && begins_with<Same>(text, glob);
  }
  const std::string_view first = take_until(glob, '*');
  if (!begins_with<Same>(text, first)) return false;
  text.remove_prefix(first.size());
  while (glob.find('*') != kNowhere) {
    const std::string_view piece = take_until(glob, '*');
    const auto found = std::ranges::search(text, piece, Same{});
    if (found.size() != piece.size()) return false;
    text.remove_prefix(found.end() - text.begin());
  }
  return text.size() >= glob.size() &&
         begins_with<Same>(text.substr(text.size() - glob.size()), glob);
}

// Turns away most of a host's rules without splitting anything into segments.
template <typename Same>
bool differs_before_a_star(std::string_view glob, std::string_view path) {
  for (size_t i = 0; i < std::min(glob.size(), path.size()) && glob[i] != '*'; ++i) {
    if (!Same{}(glob[i], path[i])) return true;
  }
  return false;
}

// `path` may be a glob itself, since no path in normal form has a star.
template <typename Same>
bool glob_matches(std::string_view glob, std::string_view path) {
  if (differs_before_a_star<Same>(glob, path)) return false;
  // Only the latest "**" ever needs to take more, so there is one place to go back to.
  std::optional<std::string_view> retry_glob;
  std::string_view retry_path;
  while (!path.empty()) {
    if (!glob.empty()) {
      const std::string_view wanted = take_segment(glob);
      if (wanted == kAnyDepth) {
        if (glob.empty()) return true;
        retry_glob = glob;
        retry_path = path;
        continue;
      }
      const std::string_view segment = take_segment(path);
      if (segment != kAnyDepth && segment_matches<Same>(wanted, segment)) continue;
    }
    if (!retry_glob) return false;
    take_segment(retry_path);
    glob = *retry_glob;
    path = retry_path;
  }
  while (glob.starts_with("/**")) take_segment(glob);
  return glob.empty();
}

std::string_view without_trailing_slash(std::string_view path) {
  return path.substr(0, path.size() - (path.ends_with('/') ? 1 : 0));
}

// The stars that were written stay stars; one that was escaped stays %2a.
std::string to_glob(std::string_view text) {
  std::string glob;
  while (text.find('*') != kNowhere) glob += normal_form(take_until(text, '*')) + '*';
  return glob + normal_form(text);
}

Result<> check_segment(std::string_view segment) {
  if (segment != kAnyDepth && segment.find(kAnyDepth) != kNowhere) {
    return fail("'**' must be a whole segment; write it like /a/** or /**/*.json");
  }
  if (const std::string decoded = percent_decode(segment); decoded == "." || decoded == "..") {
    return fail("the path has a '{}' segment; write the path that it leads to", decoded);
  }
  if (segment.find_first_of("{}<>") != kNowhere) {
    return fail("a path has no variables or lists; write * for a segment that varies");
  }
  return {};
}

}  // namespace

Result<PathPattern> PathPattern::parse(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) EXEAT_TRY(check_segment(take_segment(rest)));
  PathPattern pattern;
  if (text == "/**") return pattern;
  const Readings readings = readings_of(text);
  for (const std::string& reading : readings.paths) pattern.globs_.push_back(to_glob(reading));
  return pattern;
}

std::string_view PathPattern::stem() const {
  if (is_any()) return {};
  const std::string_view first = globs_.front();
  size_t size = 0;
  for (std::string_view rest = first; !rest.empty();) {
    const std::string_view segment = take_segment(rest);
    const std::string_view longer = first.substr(0, first.size() - rest.size());
    const auto has_it = [longer](std::string_view glob) {
      return glob.starts_with(longer) &&
             (glob.size() == longer.size() || glob[longer.size()] == '/');
    };
    if (segment.empty() || segment.find('*') != kNowhere || !std::ranges::all_of(globs_, has_it)) {
      break;
    }
    size = longer.size();
  }
  return first.substr(0, size);
}

bool PathPattern::matches(const PathReading& reading) const {
  if (is_any() || glob_matches<SameCase>(globs_.front(), reading.path)) return true;
  // A rule for /a%2fb accepts both readings of a request for /a%2fb, but no request for /a/b.
  const auto matches_reading = [&](const std::string& glob) {
    return glob_matches<SameCase>(glob, reading.path);
  };
  return std::any_of(globs_.begin() + 1, globs_.end(), matches_reading) &&
         glob_matches<SameCase>(globs_.front(), reading.as_sent);
}

bool PathPattern::matches_widely(const PathReading& reading) const {
  const auto matches_reading = [&](std::string_view glob) {
    glob = without_trailing_slash(glob);
    return glob_matches<AnyCase>(glob, reading.path) ||
           (reading.path.ends_with('/') &&
            glob_matches<AnyCase>(glob, without_trailing_slash(reading.path)));
  };
  return is_any() || std::ranges::any_of(globs_, matches_reading);
}

bool PathPattern::covers(const PathPattern& other) const {
  if (is_any() || other.is_any()) return is_any();
  const auto is_covered = [this](const std::string& reading) {
    return std::ranges::any_of(
        globs_, [&](const std::string& glob) { return glob_matches<SameCase>(glob, reading); });
  };
  return glob_matches<SameCase>(globs_.front(), other.globs_.front()) &&
         std::ranges::all_of(other.globs_, is_covered);
}

}  // namespace exeat::policy
