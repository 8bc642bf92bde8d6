#include "sandbox-launcher/files/outbound.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <optional>
#include <string_view>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/random.h"
#include "base/result.h"
#include "sandbox-launcher/files/git_rules.h"

namespace exeat::launcher {
namespace {

constexpr std::string_view kLeadsOut = "it is a link that leads out of the folder";
constexpr std::string_view kConflict = "it was changed on the host meanwhile";

// A `..` after a name is refused: that name could be a link.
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

Error refusal() { return fail("the host refuses it: {}", errno_text(errno)); }

// One name in a folder that was reached without following a link.
struct Place {
  UniqueFd folder;
  std::string name;

  // Whether the host has just this there, or nothing if there is no `entry`.
  bool has(const std::optional<Entry>& entry) const {
    const std::optional<Entry> there = Entry::at(folder.get(), name, "");
    if (!there || !entry) return !there && !entry;
    if (there->kind != entry->kind || there->target != entry->target) return false;
    if (there->kind != Entry::Kind::kFile) return true;
    const Result<std::string> digest = digest_at(folder.get(), name);
    return digest && *digest == entry->digest;
  }
};

class Writer {
 public:
  Writer(const Destination& destination, const UniqueFd& staging)
      : destination_(destination), staging_(staging) {
    umask(umask_);
  }

  // Takes away what is deleted, or gives way to something of another kind.
  Result<> clear(const Change& change) const {
    if (!change.before || change.brings(change.before->kind)) return {};
    const Result<Place> place = reach(change.path);
    if (!place || place->has(std::nullopt)) return {};
    const int flags = change.before->kind == Entry::Kind::kFolder ? AT_REMOVEDIR : 0;
    if (!place->has(change.before)) return change.after ? Result<>() : fail("{}", kConflict);
    if (unlinkat(place->folder.get(), place->name.c_str(), flags) == 0 || change.after) return {};
    return errno == ENOTEMPTY ? fail("the host has other files in it") : refusal();
  }

  Result<> write(const Change& change) const {
    if (!change.after) return {};
    const Place place = EXEAT_TRY(reach(change.path));
    const bool was_cleared = change.before && !change.brings(change.before->kind);
    if (change.brings(Entry::Kind::kFolder)) return make_folder(place, *change.after);
    if (destination_.conflict_suffix.empty() ||
        place.has(was_cleared ? std::nullopt : change.before)) {
      return put(place, place.name, change, 0);
    }
    if (place.has(change.after)) return {};
    const std::string beside = place.name + destination_.conflict_suffix;
    if (change.brings(Entry::Kind::kLink) || !put(place, beside, change, RENAME_NOREPLACE)) {
      return fail("{}", kConflict);
    }
    return fail("{}; the sandbox's is beside it, as {}", kConflict, beside);
  }

 private:
  Result<Place> reach(const std::string& path) const {
    const bool is_top = path.empty();
    const std::string start = is_top ? parent_folder(destination_.top) : destination_.top;
    Place place{UniqueFd(open(start.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
                std::string(name_in(is_top ? destination_.top : path))};
    for (std::string_view rest = parent_of(path); place.folder && !rest.empty();) {
      const std::string name(take_until(rest, '/'));
      place.folder = UniqueFd(
          openat(place.folder.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    }
    if (!place.folder) return fail("the host has no folder for it");
    return place;
  }

  static Result<> make_folder(const Place& place, const Entry& folder) {
    if (place.has(folder)) return {};
    if (mkdirat(place.folder.get(), place.name.c_str(), folder.mode | S_IRWXU) != 0) {
      return refusal();
    }
    adopt(place, place.name);
    return {};
  }

  Result<> put(const Place& place, const std::string& name, const Change& change,
               unsigned flags) const {
    const int folder = place.folder.get();
    const std::string draft = ".exeat-" + to_hex(random_bytes(8));
    Result<> done = change.brings(Entry::Kind::kFile)
                        ? fill(place, draft, change)
                        : checked(symlinkat(change.after->target.c_str(), folder, draft.c_str()));
    adopt(place, draft);
    if (done) done = checked(renameat2(folder, draft.c_str(), folder, name.c_str(), flags));
    if (!done) unlinkat(folder, draft.c_str(), 0);
    return done;
  }

  Result<> fill(const Place& place, const std::string& draft, const Change& change) const {
    const UniqueFd file(openat(place.folder.get(), draft.c_str(),
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
    if (!file) return refusal();
    EXEAT_TRY(
        read_pieces(staging_.get(), change.offset, change.after->size,
                    [&](std::string_view piece) { return write_all(file.get(), piece, "it"); }));
    // The host's own mode stays, unless the sandbox changed it.
    const std::optional<Entry> there = Entry::at(place.folder.get(), place.name, "");
    const bool keeps_mode = there && there->kind == Entry::Kind::kFile && change.before &&
                            change.before->mode == change.after->mode;
    return checked(
        fchmod(file.get(), keeps_mode ? there->mode : (change.after->mode & ~umask_) | S_IRUSR));
  }

  // What root brings into someone's folder is theirs.
  static void adopt(const Place& place, const std::string& name) {
    struct stat owner{};
    if (geteuid() != 0 || fstat(place.folder.get(), &owner) != 0) return;
    static_cast<void>(checked(fchownat(place.folder.get(), name.c_str(), owner.st_uid, owner.st_gid,
                                       AT_SYMLINK_NOFOLLOW)));
  }

  static Result<> checked(int returned) { return returned == 0 ? Result<>() : refusal(); }

  const Destination& destination_;
  const UniqueFd& staging_;
  mode_t umask_ = umask(0);
};

void hold_if_failed(Change& change, const Result<>& done) {
  if (!done) change.held = done.error().message;
}

}  // namespace

void hold_back(Changes& changes, const std::string& top, const PrivatePaths& private_paths) {
  const GitRules git(top, changes);
  for (Change& change : changes) {
    if (change.brings(Entry::Kind::kOther)) {
      change.held = "it is no file, folder or link";
    } else if (private_paths.covers(below(top, change.path))) {
      change.held = "it is exeat's own";
    } else if (git.holds(change)) {
      change.held = "git would take it for a hook or its config";
    } else if (change.brings(Entry::Kind::kLink) && !stays_inside(*change.after)) {
      change.held = kLeadsOut;
    }
  }
}

void apply_changes(Changes& changes, const Destination& destination, const UniqueFd& staging,
                   const PrivatePaths& private_paths) {
  const Writer writer(destination, staging);
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    if (change->held.empty()) hold_if_failed(*change, writer.clear(*change));
  }
  for (Change& change : changes) {
    if (change.held.empty()) hold_if_failed(change, writer.write(change));
  }
  // Only now can it be seen where a link leads by way of others, the host's own among them.
  for (Change& change : changes) {
    if (!change.held.empty() || !change.brings(Entry::Kind::kLink)) continue;
    const std::string link = below(destination.top, change.path);
    const std::string end = canonical_path(resolve_path(parent_folder(link), change.after->target));
    if (is_within(end, destination.top) && !private_paths.covers(end)) continue;
    unlink(link.c_str());
    change.held = kLeadsOut;
  }
}

}  // namespace exeat::launcher
