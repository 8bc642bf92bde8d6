#include "audit/packing.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>

#include "audit/binary.h"
#include "audit/chain.h"
#include "audit/settings.h"
#include "base/file.h"

namespace exeat::audit {

namespace {

// The hashes in a log do not compress, so higher levels gain little.
constexpr int kLevel = 1;
constexpr uint32_t kTableMagic = 0x184D2A5E;
constexpr uint32_t kFooterMagic = 0x8F92EAB1;
constexpr size_t kWord = 4;
constexpr size_t kEntryBytes = 2 * kWord;
constexpr size_t kHeaderBytes = 2 * kWord;
constexpr size_t kFooterBytes = (2 * kWord) + 1;
constexpr size_t kMaxFrameBytes = 4 * kMaxRecordBytes;
// A segment grows past its size until the next sync.
constexpr uint64_t kMaxPlainBytes = 2 * kMaxSegmentBytes;

Error unreadable() { return fail("cannot be read: {}", errno_text(errno)); }

Error damaged(std::string_view symptom) { return fail("does not unpack: {}", symptom); }

std::string table_of(std::string_view entries) {
  std::string table;
  append_fixed(table, kTableMagic, kWord);
  append_fixed(table, entries.size() + kFooterBytes, kWord);
  table += entries;
  append_fixed(table, entries.size() / kEntryBytes, kWord);
  table += '\0';
  append_fixed(table, kFooterMagic, kWord);
  return table;
}

}  // namespace

bool read_range(int file, uint64_t offset, size_t count, std::string& into) {
  into.resize(count);
  size_t filled = 0;
  while (filled < count) {
    const ssize_t got =
        pread(file, &into[filled], count - filled, static_cast<off_t>(offset + filled));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return false;
    if (got > 0) filled += got;
  }
  into.resize(filled);
  return true;
}

struct Packer::Context {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

Packer::Packer() : context_(std::make_shared<Context>()) {}

Result<std::string_view> Packer::frame_of(std::string_view block) {
  ZSTD_CCtx* const state = context_->state.get();
  if (state == nullptr) return fail("there is no memory to compress a segment");
  ZSTD_CCtx_setParameter(state, ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, 1);
  frame_.resize(std::max(frame_.size(), ZSTD_compressBound(block.size())));
  const size_t size =
      ZSTD_compress2(state, frame_.data(), frame_.size(), block.data(), block.size());
  if (ZSTD_isError(size) != 0) {
    return fail("cannot compress a segment: {}", ZSTD_getErrorName(size));
  }
  append_fixed(entries_, size, kWord);
  append_fixed(entries_, block.size(), kWord);
  return std::string_view(frame_).substr(0, size);
}

std::string Packer::table() const { return table_of(entries_); }

struct Unpacker::Context {
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

Result<Unpacker> Unpacker::open(int file) {
  Unpacker unpacker;
  unpacker.file_ = file;
  unpacker.context_ = std::make_shared<Context>();
  struct stat status{};
  if (!unpacker.context_->state || fstat(file, &status) != 0) return unreadable();
  if (!EXEAT_TRY(unpacker.read_table(status.st_size))) EXEAT_TRY(unpacker.unpack_whole());
  return unpacker;
}

// The table must account for every byte, or another reader could see records that we do not.
Result<bool> Unpacker::read_table(uint64_t file_size) {
  if (file_size < kHeaderBytes + kFooterBytes || file_size > kMaxPlainBytes) return false;
  std::string table;
  if (!read_range(file_, file_size - kFooterBytes, kFooterBytes, table)) return unreadable();
  if (table.size() != kFooterBytes || fixed_number(table.substr(kWord + 1)) != kFooterMagic) {
    return false;
  }
  const uint64_t entries_size = fixed_number(table.substr(0, kWord)) * kEntryBytes;
  const uint64_t table_size = kHeaderBytes + entries_size + kFooterBytes;
  if (table_size > std::min<uint64_t>(file_size, kMaxFrameBytes)) return false;
  if (!read_range(file_, file_size - table_size, table_size, table)) return unreadable();
  if (table.size() != table_size) return false;

  const std::string_view entries = std::string_view(table).substr(kHeaderBytes, entries_size);
  std::vector<Start> frames(1);
  for (size_t at = 0; at < entries.size(); at += kEntryBytes) {
    const uint64_t packed = fixed_number(entries.substr(at, kWord));
    const uint64_t plain = fixed_number(entries.substr(at + kWord, kWord));
    if (plain == 0 || std::max(packed, plain) > kMaxFrameBytes) return false;
    frames.push_back({frames.back().packed + packed, frames.back().plain + plain});
  }
  if (table != table_of(entries) || frames.back().packed + table_size != file_size) return false;
  frames_ = std::move(frames);
  return true;
}

Result<> Unpacker::unpack_whole() {
  std::string piece(ZSTD_DStreamOutSize(), '\0');
  size_t wanted = 1;
  for (uint64_t offset = 0;; offset += packed_.size()) {
    if (!read_range(file_, offset, ZSTD_DStreamInSize(), packed_)) return unreadable();
    if (packed_.empty()) break;
    // The last byte of a frame is not taken until all of it has come out.
    for (ZSTD_inBuffer in{packed_.data(), packed_.size(), 0}; in.pos < in.size;) {
      ZSTD_outBuffer out{piece.data(), piece.size(), 0};
      wanted = ZSTD_decompressStream(context_->state.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0) return damaged(ZSTD_getErrorName(wanted));
      if (plain_.size() > kMaxPlainBytes) return damaged("it holds more than any segment");
      plain_.append(piece, 0, out.pos);
    }
  }
  if (wanted != 0) return damaged("it ends too early");
  frames_.push_back({.plain = plain_.size()});
  current_ = 0;
  return {};
}

Result<> Unpacker::unpack_frame(size_t number) {
  const Start& start = frames_[number];
  const Start& end = frames_[number + 1];
  current_ = SIZE_MAX;
  if (!read_range(file_, start.packed, end.packed - start.packed, packed_)) return unreadable();
  plain_.resize(end.plain - start.plain);
  const size_t size = ZSTD_decompressDCtx(context_->state.get(), plain_.data(), plain_.size(),
                                          packed_.data(), packed_.size());
  if (ZSTD_isError(size) != 0) return damaged(ZSTD_getErrorName(size));
  if (size != plain_.size()) return damaged("a frame is shorter than its table says");
  current_ = number;
  return {};
}

Result<std::string_view> Unpacker::bytes_from(uint64_t offset) {
  const size_t number =
      std::ranges::upper_bound(frames_, offset, {}, &Start::plain) - frames_.begin() - 1;
  if (number != current_) EXEAT_TRY(unpack_frame(number));
  return std::string_view(plain_).substr(offset - frames_[number].plain);
}

}  // namespace exeat::audit
