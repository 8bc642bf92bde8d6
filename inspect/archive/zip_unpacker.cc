#include <zlib.h>

#include <optional>

#include "inspect/archive/anchors.h"
#include "inspect/archive/unpacker.h"

namespace exeat::inspect::archive {
namespace {

using enum Progress::State;

constexpr uint64_t kStored = 0;
constexpr uint64_t kDeflateMethod = 8;
constexpr uint64_t kZstdMethod = 93;

// A local file header: PKWARE's APPNOTE, 4.3.7.
struct Header {
  static constexpr size_t kFixedBytes = 30;

  bool is_encrypted() const { return (little_endian(bytes, 6, 2) & 0x01U) != 0; }
  // The checksum and the sizes then follow the data.
  bool has_descriptor() const { return (little_endian(bytes, 6, 2) & 0x08U) != 0; }
  uint64_t method() const { return little_endian(bytes, 8, 2); }
  uint64_t crc() const { return little_endian(bytes, 14, 4); }
  size_t extra_at() const { return kFixedBytes + little_endian(bytes, 26, 2); }
  size_t size() const { return extra_at() + little_endian(bytes, 28, 2); }

  std::optional<uint64_t> data_size() const {
    std::optional<uint64_t> size = little_endian(bytes, 18, 4);
    if (size == UINT32_MAX) size = zip64_data_size();
    return size == 0 && has_descriptor() ? std::nullopt : size;
  }

  // In a local header the zip64 field has both sizes, the packed one last.
  std::optional<uint64_t> zip64_data_size() const {
    constexpr uint64_t kZip64Field = 1;
    for (size_t at = extra_at(); at + 20 <= size(); at += 4 + little_endian(bytes, at + 2, 2)) {
      if (little_endian(bytes, at, 2) == kZip64Field) return little_endian(bytes, at + 12, 8);
    }
    return std::nullopt;
  }

  std::string_view bytes;
};

// Only the local header counts. The directory comes last, after the entries would have left.
class ZipUnpacker final : public Unpacker {
 public:
  explicit ZipUnpacker(Anchors* anchors) : anchors_(anchors) {}

  Progress step(Window input, bool /*ends*/, MemberStream& members) override {
    if (!decoder_) return read_header(input, members);
    return has_ended(input.start) ? check(input, members) : unpack(input.bytes, members);
  }

  size_t footprint() const override { return decoder_ ? decoder_->footprint() : 0; }

 private:
  Progress read_header(Window input, MemberStream& members) {
    const Header header{input.bytes};
    if (input.bytes.size() < Header::kFixedBytes || input.bytes.size() < header.size()) {
      return {.state = kStarved};
    }
    const size_t start = input.start + header.size();
    const std::optional<uint64_t> size = header.data_size();
    if (!is_packed_zip_entry(input.bytes) || size == 0) return leave_in_place(header, start);

    members.count_member();
    decoder_ = header.method() == kDeflateMethod ? make_raw_deflate_decoder() : make_zstd_decoder();
    if (header.method() == kZstdMethod && size) last_frame_end_ = end_of(start, *size);
    stated_crc_ = header.crc();
    has_descriptor_ = header.has_descriptor();
    return {.consumed = header.size()};
  }

  // The search goes on through the data, which whoever feeds us scans as it is.
  Progress leave_in_place(const Header& header, size_t start) {
    const std::optional<uint64_t> size = header.data_size();
    const bool stored = header.method() == kStored && !header.is_encrypted();
    if (anchors_) anchors_->enter_zip_data(start, size, stored);
    if (stored || size == 0) return {.state = kDone, .consumed = header.size()};
    return {.state = kOpaque,
            .consumed = header.size(),
            .cause = header.is_encrypted()
                         ? "an encrypted zip entry cannot be inspected; pack it without a password"
                         : "a zip entry's method cannot be inspected; use deflate or zstd"};
  }

  // Deflate data marks its own end, but one zstd frame may follow another.
  bool has_ended(size_t offset) const {
    return has_begun_ && decoder_->complete() && offset >= last_frame_end_;
  }

  Progress unpack(std::string_view bytes, MemberStream& members) {
    MemberStream::Buffer buffer;
    const MemberStream::Decoded decoded = members.decode(*decoder_, bytes, buffer);
    has_begun_ = has_begun_ || decoded.consumed > 0;
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(buffer.data()), decoded.produced);
    members.write(decoded.bytes, /*ends_member=*/false);
    return progress_of(decoded);
  }

  // A descriptor starts with the checksum, or with a signature and then the checksum.
  Progress check(Window input, MemberStream& members) {
    bool matches = crc_ == stated_crc_;
    if (!matches && has_descriptor_) {
      if (input.bytes.size() < 8) return {.state = kStarved, .settled = true};
      matches =
          crc_ == little_endian(input.bytes, 0, 4) || crc_ == little_endian(input.bytes, 4, 4);
    }
    if (!matches) return {.state = kBroken};
    members.write({}, /*ends_member=*/true);
    if (anchors_) anchors_->enter_zip_data(input.start, 0, /*stored=*/false);
    return {.state = kDone};
  }

  Anchors* anchors_;
  std::unique_ptr<Decoder> decoder_;
  size_t last_frame_end_ = 0;
  uint64_t stated_crc_ = 0;
  uLong crc_ = 0;
  bool has_descriptor_ = false;
  bool has_begun_ = false;
};

}  // namespace

bool is_packed_zip_entry(std::string_view header) {
  const Header entry{header};
  return (entry.method() == kDeflateMethod || entry.method() == kZstdMethod) &&
         !entry.is_encrypted();
}

std::unique_ptr<Unpacker> make_zip_unpacker(Anchors* anchors) {
  return std::make_unique<ZipUnpacker>(anchors);
}

}  // namespace exeat::inspect::archive
