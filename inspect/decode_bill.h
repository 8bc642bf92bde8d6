#pragma once

#include <cstddef>

namespace exeat::inspect {

// A body may decode to this much, and beyond it to kMaxExpansion times its own size. It is also
// the most work for one fragment, since that is done on an event loop.
constexpr size_t kDecodeAllowance = size_t{128} << 20;
constexpr size_t kMaxExpansion = 200;
// Coded bytes that wait for what they decode to. Four of zstd's largest blocks.
constexpr size_t kMaxHeldCodedBytes = size_t{512} << 10;

// What decoding has cost one stream, however many compressed parts it has.
struct DecodeBill {
  bool is_overdrawn() const {
    return work > kDecodeAllowance || decoded > kDecodeAllowance + (kMaxExpansion * received);
  }

  size_t received = 0;
  size_t decoded = 0;  // By all layers together.
  size_t work = 0;     // In bytes or their equal. Its owner clears this for each fragment.
};

}  // namespace exeat::inspect
