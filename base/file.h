#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace exeat {

// Owns a file descriptor.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept;
  UniqueFd(const UniqueFd&) = delete;
  UniqueFd& operator=(const UniqueFd&) = delete;
  ~UniqueFd() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset();

 private:
  int fd_ = -1;
};

// The system's words for an error number.
std::string errno_text(int number);

bool path_exists(const std::string& path);
// Of all that a folder holds, in order. Empty if it cannot be read.
std::vector<std::string> paths_in(const std::string& folder);
std::string parent_folder(std::string_view path);
// `path` itself if it is absolute, else `path` below `folder`.
std::string resolve_path(std::string_view folder, std::string_view path);
// Absolute, with links resolved as far as the path exists.
std::string canonical_path(const std::string& path);
// Makes the folder and its parents; those it makes are for the owner alone.
Result<> make_private_folders(const std::string& path);

// Reads to the end. `name` stands in errors.
Result<std::string> read_all(int fd, std::string_view name, size_t limit);
Result<std::string> read_file(const std::string& path, size_t limit);
// Writes everything to a blocking descriptor. `name` stands in errors.
Result<> write_all(int fd, std::string_view bytes, std::string_view name);

// Both are durable and atomic: a crash leaves the whole new file or none of it.
Result<> create_file(const std::string& path, std::string_view bytes, mode_t mode);
Result<> replace_file(const std::string& path, std::string_view bytes, mode_t mode);
// Makes the creation or renaming of the files in `folder` durable.
Result<> sync_folder(const std::string& folder);

}  // namespace exeat
