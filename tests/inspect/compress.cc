#include "tests/inspect/compress.h"

#include <brotli/encode.h>
#include <zlib.h>
#include <zstd.h>

#include <cassert>
#include <cstdint>
#include <functional>

namespace exeat::inspect::test {
namespace {

using EventViews = std::vector<std::string_view>;
// Compresses all of `text` into `out`, and returns how many bytes that took.
using Encode = std::function<size_t(std::string_view text, bool last, std::string& out)>;

const uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}
uint8_t* room_in(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

std::vector<std::string> encode_each(const EventViews& events, const Encode& encode) {
  std::vector<std::string> pieces;
  for (size_t i = 0; i <= events.size(); ++i) {
    const bool last = i == events.size();
    const std::string_view text = last ? "" : events[i];
    std::string out((2 * text.size()) + 100, '\0');
    pieces.push_back(out.substr(0, encode(text, last, out)));
  }
  return pieces;
}

std::vector<std::string> with_zlib(const EventViews& events, int window_bits) {
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  auto pieces = encode_each(events, [&stream](std::string_view text, bool last, std::string& out) {
    stream.next_in = bytes_of(text);
    stream.avail_in = static_cast<uInt>(text.size());
    stream.next_out = room_in(out);
    stream.avail_out = static_cast<uInt>(out.size());
    deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
    return out.size() - stream.avail_out;
  });
  deflateEnd(&stream);
  return pieces;
}

std::vector<std::string> with_brotli(const EventViews& events) {
  BrotliEncoderState* const state = BrotliEncoderCreateInstance(nullptr, nullptr, nullptr);
  BrotliEncoderSetParameter(state, BROTLI_PARAM_QUALITY, 4);
  BrotliEncoderSetParameter(state, BROTLI_PARAM_LGWIN, 18);
  auto pieces = encode_each(events, [state](std::string_view text, bool last, std::string& out) {
    const uint8_t* next_in = bytes_of(text);
    uint8_t* next_out = room_in(out);
    size_t left = text.size();
    size_t room = out.size();
    BrotliEncoderCompressStream(state, last ? BROTLI_OPERATION_FINISH : BROTLI_OPERATION_FLUSH,
                                &left, &next_in, &room, &next_out, nullptr);
    assert(left == 0);
    return out.size() - room;
  });
  BrotliEncoderDestroyInstance(state);
  return pieces;
}

std::vector<std::string> with_zstd(const EventViews& events) {
  ZSTD_CCtx* const context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 17);
  auto pieces = encode_each(events, [context](std::string_view text, bool last, std::string& out) {
    ZSTD_inBuffer input{text.data(), text.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    ZSTD_compressStream2(context, &output, &input, last ? ZSTD_e_end : ZSTD_e_flush);
    assert(input.pos == input.size);
    return output.pos;
  });
  ZSTD_freeCCtx(context);
  return pieces;
}

}  // namespace

std::vector<std::string> compress_events(std::string_view coding, const EventViews& events) {
  if (coding == "br") return with_brotli(events);
  if (coding == "zstd") return with_zstd(events);
  if (coding == "gzip") return with_zlib(events, MAX_WBITS + 16);
  return with_zlib(events, coding == "raw" ? -MAX_WBITS : MAX_WBITS);
}

std::string compress(std::string_view coding, std::string_view text) {
  const std::vector<std::string> pieces = compress_events(coding, {text});
  return pieces[0] + pieces[1];
}

}  // namespace exeat::inspect::test
