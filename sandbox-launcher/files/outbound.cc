#include "sandbox-launcher/files/outbound.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <optional>
#include <ranges>
#include <set>

#include "base/encoding.h"
#include "base/random.h"
#include "base/result.h"
#include "sandbox-launcher/files/place.h"
#include "sandbox-launcher/files/way.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

using Kind = Entry::Kind;

Result<> checked(int returned) {
  return returned == 0 ? Result<>() : fail("the host refuses it: {}", errno_text(errno));
}

// Only then is a rename not enough.
bool swaps_a_folder(const Change& change) {
  return change.before && change.after &&
         (change.before->kind == Kind::kFolder) != change.brings(Kind::kFolder);
}

class Writer {
 public:
  Writer(const Destination& destination, const UniqueFd& staging)
      : destination_(destination), staging_(staging) {
    umask(umask_);
  }

  void remove(Change& change) const {
    const Place place = Place::of(destination_.top, change.path);
    if (!change.held.empty() || place.has(std::nullopt) || place.has(change.after)) return;
    const int flags = change.before->kind == Kind::kFolder ? AT_REMOVEDIR : 0;
    if (!place.has(change.before)) {
      change.held = kConflict;
    } else if (unlinkat(place.folder.get(), place.name.c_str(), flags) != 0) {
      change.held =
          errno == ENOTEMPTY ? "the host has other files in it" : checked(-1).error().message;
    }
    change.goes_beside = !change.held.empty();
  }

  Result<> write(Change& change) const {
    const Place place = Place::of(destination_.top, change.path, true);
    if (!place.folder) return fail("the host has no folder for it");
    if (change.brings(Kind::kFolder)) return make_folder(place, *change.after);
    const bool is_as_expected = destination_.conflict_suffix.empty() ||
                                place.has(swaps_a_folder(change) ? std::nullopt : change.before);
    if (is_as_expected && !change.goes_beside) return put(place, place.name, change, 0);
    if (place.has(change.after)) return {};

    if (!std::exchange(change.goes_beside, true)) change.held = kConflict;
    if (change.brings(Kind::kLink)) return {};
    std::string beside = place.name + destination_.conflict_suffix;
    for (int number = 2; Entry::at(place.folder.get(), beside, ""); ++number) {
      beside = fmt::format("{}{}-{}", place.name, destination_.conflict_suffix, number);
    }
    EXEAT_TRY(put(place, beside, change, RENAME_NOREPLACE));
    change.held += "; the sandbox's is beside it, as " + beside;
    return {};
  }

 private:
  static Result<> make_folder(const Place& place, const Entry& folder) {
    if (place.has(folder)) return {};
    EXEAT_TRY(checked(mkdirat(place.folder.get(), place.name.c_str(), folder.mode | S_IRWXU)));
    place.adopt(place.name);
    return {};
  }

  Result<> put(const Place& place, const std::string& name, const Change& change,
               unsigned flags) const {
    const int folder = place.folder.get();
    const std::string draft = ".exeat-" + to_hex(random_bytes(8));
    Result<> done = change.brings(Kind::kFile)
                        ? fill(place, draft, change)
                        : checked(symlinkat(change.after->target.c_str(), folder, draft.c_str()));
    place.adopt(draft);
    if (done) done = checked(renameat2(folder, draft.c_str(), folder, name.c_str(), flags));
    if (!done) unlinkat(folder, draft.c_str(), 0);
    return done;
  }

  Result<> fill(const Place& place, const std::string& draft, const Change& change) const {
    const UniqueFd file(openat(place.folder.get(), draft.c_str(),
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
    if (!file) return checked(-1);
    EXEAT_TRY(set_size(file.get(), change.after->size));
    off_t at = 0;
    EXEAT_TRY(
        read_pieces(staging_.get(), change.offset, change.after->size, [&](std::string_view piece) {
          return write_but_zeros(file.get(), std::exchange(at, at + std::ssize(piece)), piece);
        }));
    // The host's own mode stays, unless the sandbox changed it.
    const std::optional<Entry> there = Entry::at(place.folder.get(), place.name, "");
    const bool keeps_mode = there && there->kind == Kind::kFile && change.before &&
                            change.before->mode == change.after->mode;
    return checked(
        fchmod(file.get(), keeps_mode ? there->mode : (change.after->mode & ~umask_) | S_IRUSR));
  }

  const Destination& destination_;
  const UniqueFd& staging_;
  mode_t umask_ = umask(0);
};

// What stands where a folder is to come, or is or lies in a folder that is to give way.
void make_room(Changes& changes, const Writer& writer) {
  std::set<std::string_view> in_the_way;
  for (const Change& change : changes) {
    if (swaps_a_folder(change) || in_the_way.contains(parent_of(change.path))) {
      in_the_way.insert(change.path);
    }
  }
  for (Change& change : std::views::reverse(changes)) {
    if (change.before && in_the_way.contains(change.path)) writer.remove(change);
  }
}

}  // namespace

void apply_changes(Changes& changes, const Destination& destination, const UniqueFd& staging,
                   const PrivatePaths& private_paths) {
  const Writer writer(destination, staging);
  make_room(changes, writer);
  for (Change& change : changes) {
    if (!change.after || !(change.held.empty() || change.goes_beside)) continue;
    if (const Result<> done = writer.write(change); !done) change.lose(done.error().message);
  }
  hold_halves_of_moves(changes);
  for (Change& change : std::views::reverse(changes)) {
    if (!change.after) writer.remove(change);
  }

  // Some changes may have failed, so the tree may not be the one that was judged.
  for (Change& change : changes) {
    if (!change.held.empty() || !change.brings(Kind::kLink)) continue;
    const std::string link = below(destination.top, change.path);
    const std::string end = Way::to(link).end;
    if (is_within(end, destination.top) && !private_paths.covers(end)) continue;
    unlink(link.c_str());
    change.held = kLeadsOut;
  }
}

}  // namespace exeat::launcher
