#include <zlib.h>

#include <cstdint>
#include <optional>

#include "inspect/decoder.h"

namespace exeat::inspect {
namespace {

// The window, and about 7 KiB of state.
constexpr size_t kInflateBytes = size_t{40} * 1024;
// In z_stream::data_type.
constexpr int kAtBlockEnd = 128;

// zlib takes the framing as a variation on the window's size.
enum class Framing : int8_t { kRaw = -MAX_WBITS, kZlib = MAX_WBITS, kGzip = MAX_WBITS + 16 };

// "deflate" means zlib framing, but some servers send none. Read as raw deflate, a zlib header
// would be a stored block with stray padding bits, which no encoder writes.
Framing framing_of_deflate(char first) {
  return (static_cast<unsigned char>(first) & 0x8F) == Z_DEFLATED ? Framing::kZlib : Framing::kRaw;
}

class ZlibDecoder final : public Decoder {
 public:
  // With no framing, the first byte decides.
  explicit ZlibDecoder(std::optional<Framing> framing)
      : framing_(framing), gzip_(framing == Framing::kGzip) {}
  ~ZlibDecoder() override {
    if (started_) inflateEnd(&stream_);
  }

  Step decode(std::string_view input, std::span<char> output) override {
    if (!started_ || ended_) {
      if (input.empty()) return {.settled = true};
      if (ended_ && !gzip_) return {.failure = kTrailingBytes};
      if (!begin_member(input.front())) return {.failure = kNoMemory};
    }
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = static_cast<uInt>(output.size());
    size_t blocks = 0;
    int status = inflate(&stream_, Z_BLOCK);
    for (; can_go_on(status) && (stream_.data_type & kAtBlockEnd) != 0; ++blocks) {
      status = inflate(&stream_, Z_BLOCK);
    }
    ended_ = status == Z_STREAM_END;
    const bool in_header = gzip_ && header_.done != 1;
    return {.consumed = input.size() - stream_.avail_in,
            .produced = output.size() - stream_.avail_out,
            .settled = ended_ || (stream_.avail_out > 0 && !in_header),
            .blocks = blocks,
            .failure = failure_of(status)};
  }

  bool complete() const override { return ended_; }
  size_t footprint() const override { return kInflateBytes; }

 private:
  static bool can_go_on(int status) { return status == Z_OK || status == Z_BUF_ERROR; }

  std::string_view failure_of(int status) const {
    if (can_go_on(status) || status == Z_STREAM_END) return {};
    if (status == Z_MEM_ERROR) return kNoMemory;
    return gzip_ ? "the gzip data is corrupt" : "the deflate data is corrupt";
  }

  bool begin_member(char first) {
    const Framing framing = framing_.value_or(framing_of_deflate(first));
    const int status =
        started_ ? inflateReset(&stream_) : inflateInit2(&stream_, static_cast<int>(framing));
    if (status != Z_OK) return false;
    started_ = true;
    return !gzip_ || inflateGetHeader(&stream_, &header_) == Z_OK;
  }

  std::optional<Framing> framing_;
  bool gzip_;
  bool started_ = false;
  bool ended_ = false;
  z_stream stream_{};
  gz_header header_{};
};

}  // namespace

std::unique_ptr<Decoder> make_gzip_decoder() {
  return std::make_unique<ZlibDecoder>(Framing::kGzip);
}
std::unique_ptr<Decoder> make_deflate_decoder() {
  return std::make_unique<ZlibDecoder>(std::nullopt);
}
std::unique_ptr<Decoder> make_zlib_decoder() {
  return std::make_unique<ZlibDecoder>(Framing::kZlib);
}
std::unique_ptr<Decoder> make_raw_deflate_decoder() {
  return std::make_unique<ZlibDecoder>(Framing::kRaw);
}

}  // namespace exeat::inspect
