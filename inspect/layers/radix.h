#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "inspect/match.h"
#include "inspect/vector/kernels.h"

namespace exeat::inspect {

// A way to spell bytes in digits: base64 in both its alphabets, or hex.
struct Radix {
  static constexpr size_t kMaxGroupDigits = 4;

  static const Radix& base64();
  static const Radix& hex();

  // For the digits `within` a text, of which it reads a block. Bit n says whether `text_digits` of
  // them, from the nth on, spell ASCII. It answers for text_step() places.
  uint64_t find_text(std::string_view text, Span within) const;
  size_t text_step() const { return kBlockBytes + 1 - text_digits; }

  size_t digit_bits;
  size_t group_digits;
  size_t group_bytes;
  // A shorter run or line is not looked at.
  size_t shortest_run;
  // From this length on a run is decoded whatever it spells.
  size_t long_run;
  size_t text_digits;

  // How archives start.
  std::span<const std::string_view> signatures;

  bool (*is_digit)(char c);
  // Writes each byte that `digits` spell in full, and up to a group more.
  void (*decode)(std::string_view digits, char* out);
  uint64_t (*find_text_in_block)(const char* block);
};

}  // namespace exeat::inspect
