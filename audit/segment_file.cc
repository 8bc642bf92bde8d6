#include "audit/segment_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "audit/files.h"

namespace exeat::audit {

Result<SegmentFile> SegmentFile::open(const std::string& path) {
  SegmentFile segment;
  for (const std::string& name : {path, path + std::string(kPackedSuffix)}) {
    segment.path_ = name;
    // A pipe in a segment's place must fail to be read, not hang.
    segment.file_ = UniqueFd(::open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (segment.file_) return segment;
    if (errno != ENOENT) return segment.cannot_read();
  }
  segment.path_ = path;
  return segment.cannot_read();
}

Error SegmentFile::cannot_read() const {
  return fail("cannot read the audit log {}: {}; check the file and its permissions", path_,
              errno_text(errno));
}

template <typename T>
Result<T> SegmentFile::naming_file(Result<T> result) const {
  if (result) return result;
  return fail("the audit log {} {}; compare it with a backup", path_, result.error().message);
}

bool SegmentFile::is_packed() const { return path_.ends_with(kPackedSuffix); }

Result<Unpacker*> SegmentFile::unpacker() const {
  if (unpacker_) return &*unpacker_;
  Unpacker opened = EXEAT_TRY(naming_file(Unpacker::open(file_.get())));
  return &unpacker_.emplace(std::move(opened));
}

Result<uint64_t> SegmentFile::size() const {
  if (is_packed()) return EXEAT_TRY(unpacker())->size();
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) return cannot_read();
  return static_cast<uint64_t>(status.st_size);
}

Result<> SegmentFile::read_at(uint64_t offset, size_t count, std::string& into) const {
  if (!is_packed()) {
    return read_range(file_.get(), offset, count, into) ? Result<>() : cannot_read();
  }
  Unpacker& frames = *EXEAT_TRY(unpacker());
  into.clear();
  while (into.size() < count && offset + into.size() < frames.size()) {
    const std::string_view bytes = EXEAT_TRY(naming_file(frames.bytes_from(offset + into.size())));
    into += bytes.substr(0, count - into.size());
  }
  return {};
}

Result<> SegmentFile::for_each_block(const BlockVisitor& visit) const {
  constexpr size_t kBlockBytes = size_t{32} << 10U;
  std::string bytes;
  for (uint64_t offset = 0;;) {
    size_t end = std::string::npos;
    size_t count = kBlockBytes + (kBlockBytes / 16);
    for (;; count *= 2) {
      EXEAT_TRY(read_at(offset, count, bytes));
      end = bytes.find('\n', kBlockBytes - 1);
      if (end != std::string::npos || bytes.size() < count || count > kMaxRecordBytes) break;
    }
    if (bytes.empty()) return {};
    const size_t size = end == std::string::npos ? bytes.size() : end + 1;
    EXEAT_TRY(visit(std::string_view(bytes).substr(0, size)));
    offset += size;
  }
}

bool SegmentFile::in_place() const {
  return size_if_still_at(path_, file_.get()) || path_exists(path_ + std::string(kPackedSuffix));
}

}  // namespace exeat::audit
