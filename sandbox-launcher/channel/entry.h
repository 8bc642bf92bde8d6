#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace exeat::launcher {

// One thing in a tree of files, on the host or in the guest.
struct Entry {
  enum class Kind : char { kFile = 'f', kFolder = 'd', kLink = 'l', kOther = '?' };

  // Below the tree's top, for which it is empty.
  std::string path;
  Kind kind = Kind::kOther;
  // Of the nine permission bits.
  mode_t mode = 0;
  uint64_t size = 0;
  // In seconds since 1970.
  uint64_t modified = 0;
  // Differs after any change to the file.
  std::string stamp;
  std::string target;
  // Of a file's bytes, in hex. Only the host fills it in.
  std::string digest;

  // Of `file` itself, even if that is a link. Absent if there is none.
  static std::optional<Entry> at(int folder, const std::string& file, std::string path);

  std::string encode() const;
  // Fails if the path could lead anywhere but down.
  static Result<Entry> decode(std::string_view bytes);
};

// `path` below `top`, either of which may be empty.
std::string below(const std::string& top, std::string_view path);
// Empty for what lies in the top.
std::string_view parent_of(std::string_view path);
std::string_view name_in(std::string_view path);

// Gives the top and then all below it, each folder before what it holds. It follows no link but the
// top. A folder is entered if `visit` returns true; one that cannot be read is an error.
Result<> walk(const std::string& top, const std::function<Result<bool>(Entry)>& visit);

// Gives a file's bytes in pieces, from `offset` to its end or `size` of them.
Result<> read_pieces(int file, uint64_t offset, uint64_t size,
                     const std::function<Result<>(std::string_view)>& take);

}  // namespace exeat::launcher
