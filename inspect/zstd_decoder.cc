#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include "inspect/decoder.h"

namespace exeat::inspect {
namespace {

// 8 MiB, the most that HTTP allows (RFC 9659).
constexpr int kMaxWindowLog = 23;
constexpr size_t kMaxHeaderBytes = 18;
constexpr size_t kBlockHeaderBytes = 3;

Decoder::Step failure_of(size_t status, size_t offered) {
  switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_frameParameter_windowTooLarge:
      return {.failure =
                  "the zstd data needs a window over 8 MiB; compress it without --long or --ultra",
              .unsupported = true};
    case ZSTD_error_dictionary_wrong:
      return {.failure = "the zstd data needs a dictionary; compress it without one",
              .unsupported = true};
    case ZSTD_error_memory_allocation: return {.failure = kNoMemory};
    default: return {.consumed = offered, .failure = "the zstd data is corrupt"};
  }
}

// The library gathers a whole block before it decodes any of it. It is given no more than the
// rest of a block, so output marks a block's end.
class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder() {
    if (context_) ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMaxWindowLog);
  }

  Step decode(std::string_view input, std::span<char> output) override {
    if (!context_) return {.failure = kNoMemory};
    if (complete() && input.empty()) return {.settled = true};
    if (complete()) frame_bytes_ = 0;
    const std::string_view offered = input.substr(0, bytes_to_offer());
    ZSTD_inBuffer in{offered.data(), offered.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(status) != 0) return failure_of(status, offered.size());

    const bool gave_output = out.pos > 0 || was_full_;
    const bool ended_block = in.pos > 0 && in.pos == wanted_;
    frame_bytes_ += in.pos;
    wanted_ = status;
    was_full_ = out.pos == out.size && !complete();
    return {.consumed = in.pos,
            .produced = out.pos,
            .settled = complete() || (gave_output && !was_full_),
            .blocks = ended_block ? 1U : 0U};
  }

  bool complete() const override { return wanted_ == 0; }
  size_t footprint() const override { return ZSTD_sizeof_DCtx(context_.get()); }

 private:
  size_t bytes_to_offer() const {
    // Output that waits goes first. At a frame's end, the last byte is asked for along with it.
    if (was_full_ && wanted_ > 1) return 0;
    // Given more of a header at once, the library may take a short cut, or turn to a format from
    // before version 1.0. Neither keeps to the window limit.
    if (frame_bytes_ < kMaxHeaderBytes) return 1;
    // It asks for the next block's header too, and a fault there would lose this block's output.
    return wanted_ > kBlockHeaderBytes ? wanted_ - kBlockHeaderBytes : wanted_;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  size_t wanted_ = 0;  // Zero between frames.
  size_t frame_bytes_ = 0;
  bool was_full_ = false;
};

}  // namespace

std::unique_ptr<Decoder> make_zstd_decoder() { return std::make_unique<ZstdDecoder>(); }

}  // namespace exeat::inspect
