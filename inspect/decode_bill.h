#pragma once

#include <cstddef>

namespace exeat::inspect {

// A body may decode to this much, and beyond it to kMaxExpansion times its own size. It is also
// the most work for one fragment, since that is done on an event loop.
constexpr size_t kDecodeAllowance = size_t{128} << 20;
constexpr size_t kMaxExpansion = 200;
// Coded bytes that wait for what they decode to. Four of zstd's largest blocks.
constexpr size_t kMaxHeldCodedBytes = size_t{512} << 10;
// The archives of a body may have this many members, and beyond it one for each kMinMemberBytes.
constexpr size_t kMemberAllowance = 50'000;
constexpr size_t kMinMemberBytes = 32;

// What decoding has cost one stream, however many compressed parts it has.
struct DecodeBill {
  bool is_overdrawn() const {
    return work > kDecodeAllowance || decoded > kDecodeAllowance + (kMaxExpansion * received);
  }
  bool has_too_many_members() const {
    return members > kMemberAllowance + (received / kMinMemberBytes);
  }

  size_t received = 0;
  size_t decoded = 0;  // By all layers together.
  size_t work = 0;     // In bytes or their equal. Its owner clears this for each fragment.
  size_t members = 0;  // Of archives, at all depths together.
};

}  // namespace exeat::inspect
