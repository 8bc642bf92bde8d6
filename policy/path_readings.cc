#include "policy/path_readings.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/text.h"

namespace exeat::policy {
namespace {

// Nothing when the step does not apply.
using Rewritten = std::optional<std::string>;

size_t find_ignoring_case(std::string_view text, std::string_view word, size_t from) {
  size_t at = text.find(word.front(), from);
  while (at != kNowhere && !starts_with_ignoring_case(text.substr(at), word)) {
    at = text.find(word.front(), at + 1);
  }
  return at;
}

Rewritten replace_all(std::string_view path, std::string_view word, char replacement) {
  size_t at = find_ignoring_case(path, word, 0);
  if (at == kNowhere) return std::nullopt;
  std::string out;
  size_t done = 0;
  for (; at != kNowhere; at = find_ignoring_case(path, word, done)) {
    out.append(path, done, at - done) += replacement;
    done = at + word.size();
  }
  return out.append(path, done);
}

Rewritten cut_at(std::string_view path, std::string_view word) {
  const size_t at = find_ignoring_case(path, word, 0);
  return at == kNowhere ? Rewritten() : std::string(path.substr(0, at));
}

// Calls `visit(segment, is_last)`.
template <typename Visit>
void for_each_segment(std::string_view path, const Visit& visit) {
  while (!path.empty()) {
    const size_t end = std::min(path.find('/', 1), path.size());
    visit(path.substr(1, end - 1), end == path.size());
    path.remove_prefix(end);
  }
}

Rewritten drop_parameters(std::string_view path) {
  if (path.find(';') == kNowhere) return std::nullopt;
  std::string out;
  for_each_segment(path, [&](std::string_view segment, bool /*is_last*/) {
    out.append("/").append(take_until(segment, ';'));
  });
  return out;
}

Rewritten merge_slashes(std::string_view path) {
  if (path.find("//") == kNowhere) return std::nullopt;
  std::string out;
  for_each_segment(path, [&](std::string_view segment, bool is_last) {
    if (!segment.empty() || is_last) out.append("/").append(segment);
  });
  return out;
}

// RFC 3986, section 5.2.4.
Rewritten resolve_dots(std::string_view path) {
  if (path.find("/.") == kNowhere) return std::nullopt;
  std::string out;
  for_each_segment(path, [&](std::string_view segment, bool is_last) {
    if (segment == ".." && !out.empty()) out.resize(out.rfind('/'));
    if (segment != "." && segment != "..") {
      out.append("/").append(segment);
    } else if (is_last) {
      out += '/';
    }
  });
  return out;
}

// As Go's path.Clean and Python's normpath leave a path that ends in a dot segment.
Rewritten resolve_dots_without_slash(std::string_view path) {
  if (!path.ends_with("/.") && !path.ends_with("/..")) return std::nullopt;
  Rewritten out = resolve_dots(path);
  if (out && out->size() > 1) out->pop_back();
  return out;
}

// A proxy that decodes, in front of a server that decodes again.
Rewritten decode_all(std::string_view path) {
  std::string once = percent_decode(path);
  return once.find('%') == kNowhere ? Rewritten() : std::move(once);
}

// Each is something that some servers do and others do not, in an order of their own.
constexpr auto kSteps = std::to_array<Rewritten (*)(std::string_view)>({
    resolve_dots,
    resolve_dots_without_slash,
    merge_slashes,
    drop_parameters,
    decode_all,
    [](std::string_view path) { return replace_all(path, "%2e", '.'); },
    [](std::string_view path) { return replace_all(path, "%2f", '/'); },
    [](std::string_view path) { return replace_all(path, "%3b", ';'); },
    [](std::string_view path) { return replace_all(path, "%5c", '\\'); },
    [](std::string_view path) { return replace_all(path, "\\", '/'); },
    [](std::string_view path) { return cut_at(path, ";"); },
    [](std::string_view path) { return cut_at(path, "#"); },
    [](std::string_view path) { return cut_at(path, "%00"); },
    [](std::string_view path) { return cut_at(path, "%23"); },
    [](std::string_view path) { return cut_at(path, "%3f"); },
    [](std::string_view path) { return cut_at(path, "?"); },
});

void append_normal(std::string& out, std::string_view segment) {
  if (std::ranges::none_of(segment, [](char c) { return c == '%' || c == '*'; })) {
    out += segment;
    return;
  }
  for (const char c : percent_decode(segment)) {
    switch (c) {
      case '%': out += "%25"; break;
      case '*': out += "%2a"; break;
      case '/': out += "%2f"; break;
      default: out += c;
    }
  }
}

}  // namespace

bool is_plain_path(std::string_view path) {
  char previous = '\0';
  for (const char c : path) {
    if (c == '%' || c == ';' || c == '\\' || c == '#' || c == '*') return false;
    if (previous == '/' && (c == '/' || c == '.')) return false;
    previous = c;
  }
  return path.starts_with('/');
}

Readings readings_of(std::string_view path) {
  Readings readings;
  std::vector<std::string>& paths = readings.paths;
  paths.push_back(std::string(path.starts_with('/') ? "" : "/").append(path));
  size_t written = 0;
  for (size_t next = 0; next < paths.size(); ++next) {
    for (const auto step : kSteps) {
      Rewritten reading = step(paths[next]);
      if (!reading) continue;
      written += reading->size();
      const bool is_new = std::find(paths.begin(), paths.end(), *reading) == paths.end();
      if (written > kMaxReadingBytes || (is_new && paths.size() == kMaxReadings)) {
        readings.complete = false;
        return readings;
      }
      if (is_new) paths.push_back(std::move(*reading));
    }
  }
  return readings;
}

std::string normal_form(std::string_view path) {
  std::string out;
  out.reserve(path.size());
  for (size_t slash = path.find('/'); slash != kNowhere; slash = path.find('/')) {
    append_normal(out, path.substr(0, slash));
    out += '/';
    path.remove_prefix(slash + 1);
  }
  append_normal(out, path);
  return out;
}

}  // namespace exeat::policy
