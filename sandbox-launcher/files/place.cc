#include "sandbox-launcher/files/place.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

#include "base/ascii.h"
#include "sandbox-launcher/files/manifest.h"

namespace exeat::launcher {

Place Place::of(const std::string& top, const std::string& path, bool makes_folders) {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;
  Place place{UniqueFd(open((path.empty() ? parent_folder(top) : top).c_str(), kFlags)),
              std::string(name_in(path.empty() ? top : path))};
  for (std::string_view rest = parent_of(path); place.folder && !rest.empty();) {
    const std::string step(take_until(rest, '/'));
    if (makes_folders && mkdirat(place.folder.get(), step.c_str(), ACCESSPERMS) == 0) {
      place.adopt(step);
    }
    place.folder = UniqueFd(openat(place.folder.get(), step.c_str(), kFlags | O_NOFOLLOW));
  }
  return place;
}

bool Place::has(const std::optional<Entry>& entry) const {
  const std::optional<Entry> there = Entry::at(folder.get(), name, "");
  if (!there || !entry) return !there && !entry;
  if (there->kind != entry->kind || there->target != entry->target) return false;
  if (there->kind != Entry::Kind::kFile) return true;
  const Result<std::string> digest = digest_at(folder.get(), name);
  return digest && *digest == entry->digest;
}

void Place::adopt(const std::string& file) const {
  struct stat owner{};
  if (geteuid() != 0 || fstat(folder.get(), &owner) != 0) return;
  std::ignore =
      fchownat(folder.get(), file.c_str(), owner.st_uid, owner.st_gid, AT_SYMLINK_NOFOLLOW);
}

}  // namespace exeat::launcher
