#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "base/pinned.h"

namespace exeat::inspect {

// Undoes one content coding, a step at a time.
class Decoder : Pinned {
 public:
  struct Step {
    size_t consumed = 0;
    size_t produced = 0;
    // Nothing consumed so far waits inside the decoder, or lies in an unfinished part that it
    // skips. Only at such a point may the input leave.
    bool settled = false;
    // Blocks that ended. Each takes time, however little it holds.
    size_t blocks = 0;
    // Empty unless the stream cannot be decoded. It is static text. What was produced up to the
    // fault is still good.
    std::string_view failure;
    // The stream may be sound, but needs what we do not give it.
    bool unsupported = false;
  };

  virtual ~Decoder() = default;

  // To be called again while input is left, or the last step filled `output`.
  virtual Step decode(std::string_view input, std::span<char> output) = 0;
  // Whether the stream may end here.
  virtual bool complete() const = 0;
  virtual size_t footprint() const = 0;
};

constexpr std::string_view kNoMemory = "there is no memory to decode the body";
constexpr std::string_view kTrailingBytes = "bytes follow the end of the compressed data";

using MakeDecoder = std::unique_ptr<Decoder> (*)();

std::unique_ptr<Decoder> make_gzip_decoder();
// With zlib's framing or without, whichever it meets. The next two take only one of them.
std::unique_ptr<Decoder> make_deflate_decoder();
std::unique_ptr<Decoder> make_zlib_decoder();
std::unique_ptr<Decoder> make_raw_deflate_decoder();
std::unique_ptr<Decoder> make_brotli_decoder();
std::unique_ptr<Decoder> make_zstd_decoder();

}  // namespace exeat::inspect
