#include "sandbox-launcher/channel/entry.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/ascii.h"
#include "base/file.h"
#include "sandbox-launcher/channel/protocol.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxStamp = 128;

Entry::Kind kind_of(mode_t mode) {
  if (S_ISREG(mode)) return Entry::Kind::kFile;
  if (S_ISDIR(mode)) return Entry::Kind::kFolder;
  return S_ISLNK(mode) ? Entry::Kind::kLink : Entry::Kind::kOther;
}

bool leads_only_down(std::string_view path) {
  if (path.size() >= PATH_MAX || path.ends_with('/')) return false;
  while (!path.empty()) {
    const std::string_view name = take_until(path, '/');
    if (name.empty() || name == "." || name == ".." || name.size() > NAME_MAX) return false;
  }
  return true;
}

}  // namespace

std::optional<Entry> Entry::at(int folder, const std::string& file, std::string path) {
  struct stat status{};
  if (fstatat(folder, file.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  Entry entry{.path = std::move(path),
              .kind = kind_of(status.st_mode),
              .mode = status.st_mode & ACCESSPERMS,
              .size = static_cast<uint64_t>(status.st_size),
              .modified = static_cast<uint64_t>(std::max<time_t>(status.st_mtime, 0))};
  entry.stamp = fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtime,
                            status.st_mtim.tv_nsec, status.st_ctime, status.st_ctim.tv_nsec);
  if (entry.kind == Kind::kLink) {
    std::array<char, PATH_MAX> target{};
    const ssize_t size = readlinkat(folder, file.c_str(), target.data(), target.size() - 1);
    entry.target.assign(target.data(), std::max<ssize_t>(size, 0));
  }
  return entry;
}

std::string Entry::encode() const {
  return fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}{0}{6}{0}{7}{0}{8}", '\0', path,
                     static_cast<char>(kind), mode, size, modified, stamp, target, digest);
}

Result<Entry> Entry::decode(std::string_view bytes) {
  std::array<std::string_view, 8> fields;
  for (std::string_view& field : fields) field = take_until(bytes, '\0');
  const auto& [path, kind, mode, size, modified, stamp, target, digest] = fields;
  const std::array numbers{parse_decimal(mode), parse_decimal(size), parse_decimal(modified)};
  if (!leads_only_down(path)) return fail("a path leaves its folder, or is too long");
  if (kind.size() != 1 || kind.find_first_not_of("fdl?") == 0 || !numbers[0] || !numbers[1] ||
      !numbers[2] || std::max(stamp.size(), digest.size()) > kMaxStamp ||
      target.size() >= PATH_MAX) {
    return fail("an entry is malformed");
  }
  return Entry{std::string(path),
               static_cast<Kind>(kind[0]),
               static_cast<mode_t>(*numbers[0] & ACCESSPERMS),
               *numbers[1],
               *numbers[2],
               std::string(stamp),
               std::string(target),
               std::string(digest)};
}

std::string below(const std::string& top, std::string_view path) {
  return fmt::format("{}{}{}", top, top.empty() || path.empty() || top.ends_with('/') ? "" : "/",
                     path);
}

std::string_view parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

Result<> walk(const std::string& top, const std::function<Result<bool>(Entry)>& visit) {
  const std::string real_top = canonical_path(top);
  for (std::vector<std::string> waiting{""}; !waiting.empty();) {
    const std::string path = std::move(waiting.back());
    waiting.pop_back();
    const std::string file = below(real_top, path);
    std::optional<Entry> entry = Entry::at(AT_FDCWD, file, path);
    if (!entry && errno == ENOENT && !path.empty()) continue;
    if (!entry) return fail("cannot read {}: {}", file, errno_text(errno));
    const bool is_folder = entry->kind == Entry::Kind::kFolder;
    if (!EXEAT_TRY(visit(std::move(*entry))) || !is_folder) continue;
    std::error_code error;
    for (std::filesystem::directory_iterator each(file, error), end; !error && each != end;
         each.increment(error)) {
      waiting.push_back(below(path, each->path().filename().string()));
    }
    if (error && error.value() != ENOENT) return fail("cannot read {}: {}", file, error.message());
  }
  return {};
}

Result<> read_pieces(int file, uint64_t offset, uint64_t size,
                     const std::function<Result<>(std::string_view)>& take) {
  std::array<char, kChunkSize> piece;
  for (uint64_t done = 0; done < size;) {
    const ssize_t count = pread(file, piece.data(), std::min<uint64_t>(piece.size(), size - done),
                                static_cast<off_t>(offset + done));
    if (count < 0) return fail("cannot read a file: {}", errno_text(errno));
    if (count == 0) break;
    EXEAT_TRY(take({piece.data(), static_cast<size_t>(count)}));
    done += count;
  }
  return {};
}

}  // namespace exeat::launcher
