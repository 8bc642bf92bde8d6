#include "sandbox-launcher/files/way.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "base/ascii.h"
#include "sandbox-launcher/channel/entry.h"

namespace exeat::launcher {

std::optional<std::string> link_on_host(const std::string& path) {
  const std::optional<Entry> entry = Entry::at(AT_FDCWD, path, "");
  return entry && entry->kind == Entry::Kind::kLink ? std::optional(entry->target) : std::nullopt;
}

Way Way::to(std::string path, const Links& link_at) {
  constexpr int kMostLinks = 40;  // As for Linux.
  Way way;
  int links = 0;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view name = take_until(rest, '/');
    if (name == "..") way.end.resize(parent_of(way.end).size());
    if (name.empty() || name == "." || name == "..") continue;
    const std::string& step = way.steps.emplace_back(fmt::format("{}/{}", way.end, name));
    const std::optional<std::string> target = link_at(step);
    if (!target) {
      way.end = step;
      continue;
    }
    if (++links > kMostLinks) return {.steps = std::move(way.steps)};
    if (target->starts_with('/')) way.end.clear();
    path = fmt::format("{}/{}", *target, rest);
    rest = path;
  }
  if (way.end.empty()) way.end += '/';
  return way;
}

}  // namespace exeat::launcher
