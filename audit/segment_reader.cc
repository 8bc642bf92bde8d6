#include "audit/segment_reader.h"

#include <cstring>

#include "audit/chain.h"
#include "audit/files.h"

namespace exeat::audit {
namespace {

constexpr size_t kBlockBytes = size_t{64} * 1024;
constexpr size_t kNone = std::string::npos;

std::optional<WallTime> time_of(std::string_view line) {
  return parse_time(read_envelope(line).value_or(Envelope()).time);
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
  reader.file_ = EXEAT_TRY(SegmentFile::open(path));
  return reader;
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
    EXEAT_TRY(file_.read_at(file_offset_, count, block_));
    if (const auto line = take_line()) return line;
    if (block_.size() < count) break;
  }
  unfinished_bytes_ = block_.size();
  return std::nullopt;
}

Result<Tail> SegmentReader::tail() const {
  const uint64_t size = EXEAT_TRY(file_.size());
  std::string bytes;
  for (size_t count = kBlockBytes; count <= 4 * kMaxRecordBytes; count *= 2) {
    const uint64_t offset = size - std::min<uint64_t>(size, count);
    EXEAT_TRY(file_.read_at(offset, size - offset, bytes));
    if (std::optional<Tail> found = find_tail(bytes, offset)) return std::move(*found);
  }
  return fail("the audit log {} ends in a line too long to be a record; restore it from a backup",
              path());
}

Result<> SegmentReader::read_backwards(const std::function<bool(std::string_view)>& visit) const {
  std::string block;
  size_t count = kBlockBytes;
  for (uint64_t end = EXEAT_TRY(file_.size()); end > 0;) {
    const uint64_t offset = end - std::min<uint64_t>(end, count);
    EXEAT_TRY(file_.read_at(offset, end - offset, block));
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
  EXEAT_TRY(file_.read_at(file_offset_ - line.size() - 1, line.size(), bytes));
  return bytes == line;
}

Result<std::optional<WallTime>> first_time_in(const std::string& path) {
  SegmentReader reader = EXEAT_TRY(SegmentReader::open(path));
  return time_of(EXEAT_TRY(reader.next()).value_or(""));
}

Result<std::optional<WallTime>> last_time_in(const std::string& path) {
  const SegmentReader reader = EXEAT_TRY(SegmentReader::open(path));
  return time_of(EXEAT_TRY(reader.tail()).line.value_or(""));
}

}  // namespace exeat::audit
