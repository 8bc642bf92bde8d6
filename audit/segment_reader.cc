#include "audit/segment_reader.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "audit/chain.h"
#include "audit/files.h"

namespace exeat::audit {
namespace {

constexpr size_t kBlockBytes = size_t{64} * 1024;
constexpr size_t kNone = std::string::npos;

Error cannot_read(const std::string& path) {
  return fail("cannot read the audit log {}: {}; check the file and its permissions", path,
              errno_text(errno));
}

// `bytes` are the file's from `offset` on. Nothing if the last line may begin before them.
std::optional<Tail> find_tail(std::string_view bytes, uint64_t offset) {
  const size_t end = bytes.rfind('\n');
  const size_t before = end == kNone ? kNone : bytes.substr(0, end).rfind('\n');
  if (before == kNone && offset > 0) return std::nullopt;
  if (end == kNone) return Tail{.unfinished = std::string(bytes)};
  const size_t start = before == kNone ? 0 : before + 1;
  return Tail{.line = std::string(bytes.substr(start, end - start)),
              .unfinished = std::string(bytes.substr(end + 1)),
              .unfinished_at = offset + end + 1};
}

}  // namespace

Result<SegmentReader> SegmentReader::open(const std::string& path) {
  SegmentReader reader;
  reader.path_ = path;
  // A pipe in a segment's place must fail to be read, not hang.
  reader.file_ = UniqueFd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!reader.file_) return cannot_read(path);
  return reader;
}

Result<> SegmentReader::read_at(uint64_t offset, size_t count, std::string& into) const {
  into.resize(count);
  size_t filled = 0;
  while (filled < count) {
    const ssize_t got =
        pread(file_.get(), &into[filled], count - filled, static_cast<off_t>(offset + filled));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return cannot_read(path_);
    if (got > 0) filled += got;
  }
  into.resize(filled);
  return {};
}

std::optional<std::string_view> SegmentReader::take_line() {
  const std::string_view rest = std::string_view(block_).substr(block_offset_);
  const size_t end = rest.find('\n');
  if (end == kNone && rest.size() <= kMaxRecordBytes) return std::nullopt;
  const size_t taken = end == kNone ? rest.size() : end + 1;
  block_offset_ += taken;
  file_offset_ += taken;
  ++line_number_;
  return rest.substr(0, end);
}

Result<std::optional<std::string_view>> SegmentReader::next() {
  if (const auto line = take_line()) return line;
  // An unfinished line is read again from its start: the writer may have taken those bytes back.
  for (size_t count = kBlockBytes;; count *= 2) {
    block_offset_ = 0;
    EXEAT_TRY(read_at(file_offset_, count, block_));
    if (const auto line = take_line()) return line;
    if (block_.size() < count) break;
  }
  unfinished_bytes_ = block_.size();
  return std::nullopt;
}

Result<Tail> SegmentReader::tail() const {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) return cannot_read(path_);
  const uint64_t size = status.st_size;
  std::string bytes;
  for (size_t count = kBlockBytes; count <= 4 * kMaxRecordBytes; count *= 2) {
    const uint64_t offset = size - std::min<uint64_t>(size, count);
    EXEAT_TRY(read_at(offset, size - offset, bytes));
    if (std::optional<Tail> found = find_tail(bytes, offset)) return std::move(*found);
  }
  return fail("the audit log {} ends in a line too long to be a record; restore it from a backup",
              path_);
}

Result<> SegmentReader::read_backwards(const std::function<bool(std::string_view)>& visit) const {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) return cannot_read(path_);
  std::string block;
  size_t count = kBlockBytes;
  for (uint64_t end = status.st_size; end > 0;) {
    const uint64_t offset = end - std::min<uint64_t>(end, count);
    EXEAT_TRY(read_at(offset, end - offset, block));
    // The block's first line may have begun before it, and is then left to the next one.
    const size_t first = offset == 0 ? 0 : std::min(block.find('\n'), block.size() - 1) + 1;
    if (first >= block.size() && offset > 0 && count <= kMaxRecordBytes) {
      count *= 2;
      continue;
    }
    std::string_view lines = std::string_view(block).substr(std::min(first, block.size()));
    for (lines = lines.substr(0, lines.rfind('\n') + 1); !lines.empty();) {
      lines.remove_suffix(1);
      const void* const before = memrchr(lines.data(), '\n', lines.size());
      const size_t start =
          before != nullptr ? static_cast<const char*>(before) - lines.data() + 1 : 0;
      if (!visit(lines.substr(start))) return {};
      lines = lines.substr(0, start);
    }
    end = first < block.size() ? offset + first : offset;
  }
  return {};
}

Result<bool> SegmentReader::still_has(std::string_view line) const {
  if (file_offset_ <= line.size()) return false;
  std::string bytes;
  EXEAT_TRY(read_at(file_offset_ - line.size() - 1, line.size(), bytes));
  return bytes == line;
}

bool SegmentReader::in_place() const { return size_if_still_at(path_, file_.get()).has_value(); }

}  // namespace exeat::audit
