#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/secret.h"

namespace exeat {
namespace {

Error cannot_write(std::string_view name) {
  return fail("cannot write {}: {}; check its permissions and the free space", name,
              errno_text(errno));
}

Result<> fill_and_sync(int fd, std::string_view bytes, mode_t mode, std::string_view name) {
  EXEAT_TRY(write_all(fd, bytes, name));
  if (fchmod(fd, mode) != 0 || fsync(fd) != 0) return cannot_write(name);
  return {};
}

// `publish` gives the finished draft its real name.
Result<> write_through_draft(const std::string& path, std::string_view bytes, mode_t mode,
                             int (*publish)(const char*, const char*)) {
  std::string draft = path + ".XXXXXX";
  const UniqueFd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return cannot_write(path);
  Result<> written = fill_and_sync(file.get(), bytes, mode, path);
  if (written && publish(draft.c_str(), path.c_str()) != 0) written = cannot_write(path);
  unlink(draft.c_str());
  if (!written) return written;
  return sync_folder(parent_folder(path));
}

}  // namespace

UniqueFd& UniqueFd::operator=(UniqueFd&& other) noexcept {
  const int taken = other.release();
  reset();
  fd_ = taken;
  return *this;
}

void UniqueFd::reset() {
  if (fd_ >= 0) close(release());
}

std::string errno_text(int number) { return std::generic_category().message(number); }

bool path_exists(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0;
}

std::string parent_folder(std::string_view path) {
  const std::filesystem::path parent = std::filesystem::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

std::string resolve_path(std::string_view folder, std::string_view path) {
  return (std::filesystem::path(folder) / path).string();
}

std::string canonical_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  const std::filesystem::path canonical = std::filesystem::weakly_canonical(absolute, error);
  return (error ? absolute : canonical).string();
}

Result<> make_private_folders(const std::string& path) {
  std::filesystem::path folder;
  for (const std::filesystem::path& part : std::filesystem::path(path)) {
    folder /= part;
    if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
      return fail("cannot make the folder {}: {}; check the path and its permissions",
                  folder.string(), errno_text(errno));
    }
  }
  return {};
}

Result<std::string> read_all(int fd, std::string_view name, size_t limit) {
  std::string bytes;
  std::array<char, 16384> block{};
  while (true) {
    const ssize_t count = read(fd, block.data(), block.size());
    if (count == 0) return bytes;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return fail("cannot read {}: {}; check what it is", name, errno_text(errno));
    bytes.append(block.data(), count);
    wipe(std::span(block).first(count));  // Keys are read this way too.
    if (bytes.size() > limit) return fail("{} is too large; the limit is {} bytes", name, limit);
  }
}

Result<std::string> read_file(const std::string& path, size_t limit) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    return fail("cannot read {}: {}; check the path and its permissions", path, errno_text(errno));
  }
  return read_all(file.get(), path, limit);
}

Result<> write_all(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return cannot_write(name);
    if (count > 0) bytes.remove_prefix(count);
  }
  return {};
}

Result<> create_file(const std::string& path, std::string_view bytes, mode_t mode) {
  return write_through_draft(path, bytes, mode, link);
}

Result<> replace_file(const std::string& path, std::string_view bytes, mode_t mode) {
  return write_through_draft(path, bytes, mode, rename);
}

Result<> sync_folder(const std::string& folder) {
  const UniqueFd directory(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory || fsync(directory.get()) != 0) return cannot_write(folder);
  return {};
}

std::vector<std::string> paths_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  std::filesystem::directory_iterator entry(folder, error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace exeat
