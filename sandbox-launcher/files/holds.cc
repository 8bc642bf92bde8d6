#include "sandbox-launcher/files/holds.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/ascii.h"
#include "sandbox-launcher/files/git_rules.h"
#include "sandbox-launcher/files/place.h"
#include "sandbox-launcher/files/way.h"

namespace exeat::launcher {
namespace {

using Kind = Entry::Kind;

// A `..` after a name is refused: that name could become a link.
bool stays_inside(const Entry& link) {
  auto depth = std::ranges::count(link.path, '/');
  if (link.path.empty() || link.target.empty() || link.target.starts_with('/')) return false;
  for (std::string_view rest = link.target; !rest.empty();) {
    const std::string_view name = take_until(rest, '/');
    if (name == ".." && depth-- <= 0) return false;
    if (name != ".." && name != "." && !name.empty()) depth = 0;
  }
  return true;
}

const Change* find(const Changes& changes, std::string_view path) {
  const auto found = std::ranges::lower_bound(changes, path, std::less(), &Change::path);
  return found != changes.end() && found->path == path ? &*found : nullptr;
}

void judge_alone(Change& change, const Destination& destination, const GitRules& git,
                 const PrivatePaths& private_paths) {
  const Place place = Place::of(destination.top, change.path);
  if (change.brings(Kind::kOther)) {
    change.held = "it is no file, folder or link, or it lies too deep";
  } else if (private_paths.covers(below(destination.top, change.path))) {
    change.held = "it is exeat's own";
  } else if (git.holds(change)) {
    change.held = "git would take it for a hook or its config";
  } else if (change.brings(Kind::kLink) && !stays_inside(*change.after)) {
    change.held = kLeadsOut;
  } else if (place.has(Entry{.kind = Kind::kOther})) {
    change.held = "the host has a device, a socket or a pipe there";
  } else if (!destination.conflict_suffix.empty() && change.held.empty() &&
             !place.has(change.before) && !place.has(change.after)) {
    change.held = kConflict;
    change.goes_beside = true;
  }
}

// A repository's refs, index and objects only make sense together. If a part of them stays behind,
// the host's all stay, and the sandbox's branches go beside them.
void keep_repositories_whole(Changes& changes, const GitRules& git) {
  std::set<std::string> parted;
  for (const Change& change : changes) {
    const bool is_removal = !change.after && name_in(change.path) == "HEAD";
    if (change.goes_beside || is_removal) parted.insert(git.repository_of(change));
  }
  parted.erase("");
  for (Change& change : changes) {
    if (parted.empty() || !change.held.empty() || change.brings(Kind::kFolder) ||
        !parted.contains(git.repository_of(change))) {
      continue;
    }
    if (!change.before && change.path.find("objects/") != std::string::npos) continue;
    change.held = "its repository was changed on the host meanwhile, or would be deleted";
    change.goes_beside = true;
  }
}

// Follows each new link through the tree as it would be. True if that has held one.
bool hold_links(Changes& changes, const std::string& top, const PrivatePaths& private_paths) {
  const auto link_at = [&](const std::string& path) -> std::optional<std::string> {
    const Change* const change =
        path.starts_with(top + '/') ? find(changes, path.substr(top.size() + 1)) : nullptr;
    if (change == nullptr || !change->held.empty()) return link_on_host(path);
    return change->brings(Kind::kLink) ? std::optional(change->after->target) : std::nullopt;
  };
  bool has_held = false;
  for (Change& change : changes) {
    if (!change.held.empty() || !change.brings(Kind::kLink)) continue;
    const std::string link = below(top, change.path);
    const std::string end = Way::to(link, link_at).end;
    // A link of the host's that goes through this name and then up would go further up than before.
    const bool lifts =
        change.before && std::ranges::count(end, '/') < std::ranges::count(link, '/') &&
        Entry::at(AT_FDCWD, end, "").value_or(Entry{.kind = Kind::kFolder}).kind == Kind::kFolder;
    if (is_within(end, top) && !private_paths.covers(end) && !lifts) continue;
    change.held = lifts && is_within(end, top)
                      ? "it is a link that could lead others out of the folder"
                      : kLeadsOut;
    has_held = true;
  }
  return has_held;
}

}  // namespace

void hold_back(Changes& changes, const Destination& destination,
               const PrivatePaths& private_paths) {
  const GitRules git(destination.top, changes);
  for (Change& change : changes) judge_alone(change, destination, git, private_paths);
  keep_repositories_whole(changes, git);
  // A sandbox could make a chain that takes a round for each link. apply_changes() looks again.
  constexpr int kMostRounds = 4;
  for (int round = 0; round < kMostRounds && hold_links(changes, destination.top, private_paths);) {
    ++round;
  }
  hold_halves_of_moves(changes);
}

void hold_halves_of_moves(Changes& changes) {
  std::set<std::string> unarrived;
  bool has_loss = false;
  for (const Change& change : changes) {
    has_loss = has_loss || change.is_lost;
    if (!change.held.empty() && !change.goes_beside && change.brings(Kind::kFile) &&
        change.after->size > 0) {
      unarrived.insert(change.after->digest);
    }
  }
  for (Change& change : changes) {
    if (change.after || !change.held.empty()) continue;
    const Change* const parent = find(changes, parent_of(change.path));
    if (has_loss || unarrived.contains(change.before->digest) ||
        (parent != nullptr && !parent->held.empty())) {
      change.held = "what may have taken its place is held back";
    }
  }
}

}  // namespace exeat::launcher
