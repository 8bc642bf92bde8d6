#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/byte_queue.h"

namespace exeat::inspect::archive {

// How far before a signature its anchor is looked for, and how much a signature may need after it.
constexpr size_t kLookBack = 512;
constexpr size_t kLookAhead = 32;

// A stretch of a stream, addressed by the stream's offsets.
struct Window {
  size_t end() const { return start + bytes.size(); }
  std::string_view from(size_t offset) const { return bytes.substr(offset - start); }
  // The same bytes however the stream was cut: kLookBack of them, or all that there are.
  std::string_view before(size_t offset) const {
    const size_t size = std::min(offset - start, kLookBack);
    return bytes.substr(offset - start - size, size);
  }

  std::string_view bytes;
  size_t start = 0;
};

// The `size` bytes at `at`, lowest first.
constexpr uint64_t little_endian(std::string_view bytes, size_t at, size_t size) {
  uint64_t value = 0;
  while (size-- > 0) value = (value << 8U) | static_cast<uint8_t>(bytes[at + size]);
  return value;
}

// The bytes of earlier fragments that are still needed. While only signatures are searched for,
// they fit inline.
class Backlog {
 public:
  static constexpr size_t kInlineBytes = kLookBack + kLookAhead;
  // Room for the backlog and enough of a fragment that the rest can be read in place.
  using Seam = std::array<char, 2 * kInlineBytes>;

  bool empty() const { return tail_size_ == 0 && spilled_.empty(); }
  size_t footprint() const { return spilled_.size(); }

  // The backlog and then `next`. The result is valid until the next call, and no longer than
  // `seam`.
  Window join(Window next, Seam& seam);
  // Keeps what `window` has from `offset` on. The window is the last one joined, or a later one.
  void keep(Window window, size_t offset);

 private:
  std::array<char, kInlineBytes> tail_;
  size_t tail_size_ = 0;
  ByteQueue spilled_;
};

}  // namespace exeat::inspect::archive
