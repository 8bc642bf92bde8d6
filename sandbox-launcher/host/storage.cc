#include "sandbox-launcher/host/storage.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/diagnostics.h"
#include "sandbox-launcher/channel/entry.h"

namespace exeat::launcher {
namespace {

constexpr size_t kPage = 4096;

Error cannot_write() {
  return fail("cannot write a sandbox's files: {}; check for free space", errno_text(errno));
}

bool is_zeros(std::string_view page) {
  static constexpr std::array<char, kPage> kZeros{};
  return page == std::string_view(kZeros.data(), page.size());
}

}  // namespace

Result<> write_but_zeros(int to, off_t offset, std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += kPage) {
    const size_t first = at;
    while (at < bytes.size() && !is_zeros(bytes.substr(at, kPage))) at += kPage;
    const std::string_view run = bytes.substr(first, at - first);
    if (run.empty()) continue;
    if (pwrite(to, run.data(), run.size(), offset + static_cast<off_t>(first)) != std::ssize(run)) {
      return cannot_write();
    }
  }
  return {};
}

Result<UniqueFd> scratch_file(const std::string& folder) {
  EXEAT_TRY(make_private_folders(folder));
  std::string name = folder + "/.scratch-XXXXXX";
  UniqueFd file(mkostemp(name.data(), O_CLOEXEC));
  if (!file) {
    return fail("cannot make a file in {}: {}; check its permissions", folder, errno_text(errno));
  }
  unlink(name.c_str());
  return file;
}

Result<UniqueFd> open_to_read(const std::string& path) {
  UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return fail("cannot read {}: {}; check its permissions", path, errno_text(errno));
  return file;
}

uint64_t size_of(int file) {
  struct stat status{};
  return fstat(file, &status) == 0 ? status.st_size : 0;
}

Result<> set_size(int file, uint64_t size) {
  return ftruncate(file, static_cast<off_t>(size)) == 0 ? Result<>() : cannot_write();
}

Result<> copy_sparse(int from, int to) {
  EXEAT_TRY(set_size(to, size_of(from)));
  for (off_t at = lseek(from, 0, SEEK_DATA); at >= 0; at = lseek(from, at, SEEK_DATA)) {
    const off_t end = lseek(from, at, SEEK_HOLE);
    EXEAT_TRY(read_pieces(from, at, end - at, [&](std::string_view piece) {
      return write_but_zeros(to, std::exchange(at, at + std::ssize(piece)), piece);
    }));
  }
  return errno == ENXIO ? Result<>() : cannot_write();
}

Result<> save_sparse(int from, const std::string& path) {
  const UniqueFd to(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
  if (!to) return cannot_write();
  EXEAT_TRY(copy_sparse(from, to.get()));
  // A monitor reads it as another user. The folders above are private.
  return fchmod(to.get(), 0444) == 0 && fsync(to.get()) == 0 ? Result<>() : cannot_write();
}

void remove_tree(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (!error) return;
  static_cast<void>(walk(path, [&](const Entry& entry) -> Result<bool> {
    return entry.kind == Entry::Kind::kFolder &&
           chmod(below(path, entry.path).c_str(), S_IRWXU) == 0;
  }));
  std::filesystem::remove_all(path, error);
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& each : std::filesystem::directory_iterator(folder, error)) {
    std::string name = each.path().filename();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

Result<Draft> Draft::begin(const std::string& parent, std::string_view what) {
  EXEAT_TRY(make_private_folders(parent));
  UniqueFd lock = EXEAT_TRY(open_to_read(parent));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (!what.empty()) report(fmt::format("waiting for {}", what));
    if (flock(lock.get(), LOCK_EX) != 0) {
      return fail("cannot lock {}: {}; use a local disk", parent, errno_text(errno));
    }
  }
  Draft draft(parent, std::move(lock));
  remove_tree(draft.path());
  EXEAT_TRY(make_private_folders(draft.path()));
  return draft;
}

Draft::~Draft() {
  if (lock_) remove_tree(path());
}

Result<> Draft::commit(const std::string& name) const {
  if (std::rename(path().c_str(), below(parent_, name).c_str()) != 0) return cannot_write();
  return sync_folder(parent_);
}

Result<> Draft::swallow(const std::string& folder) const {
  if (std::rename(folder.c_str(), path().c_str()) == 0) return {};
  return fail("cannot remove {}: {}; check its permissions", folder, errno_text(errno));
}

}  // namespace exeat::launcher
