#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/ascii.h"

// One escape: %41, \x41, \u0041 or \n. Inline, since a text can be nothing but these.
namespace exeat::inspect {

struct Escape {
  // Zero if no escape stands there.
  uint32_t length = 0;
  // A code point for \u, and otherwise a byte.
  uint32_t value = 0;
};

// An escape whose hex digits stand from `first` to `length`, as far as the text has them.
inline Escape read_hex_escape(std::string_view text, uint32_t first, uint32_t length) {
  uint32_t value = 0;
  for (size_t i = first; i < std::min<size_t>(length, text.size()); ++i) {
    const char c = to_lower(text[i]);
    if (!is_digit(c) && (c < 'a' || c > 'f')) return {};
    value = (value * 16) + (is_digit(c) ? c - '0' : c - 'a' + 10);
  }
  return {length, value};
}

// The escape that `text` starts, which is longer than the text if that ends inside it. Half a
// surrogate pair counts as one.
inline Escape read_escape_unit(std::string_view text) {
  if (text[0] == '%') return read_hex_escape(text, 1, 3);
  if (text[0] != '\\') return {};
  switch (text.size() < 2 ? 'u' : text[1]) {
    case '"': return {2, '"'};
    case '\\': return {2, '\\'};
    case '/': return {2, '/'};
    case 'b': return {2, '\b'};
    case 'f': return {2, '\f'};
    case 'n': return {2, '\n'};
    case 'r': return {2, '\r'};
    case 't': return {2, '\t'};
    case 'x': return read_hex_escape(text, 2, 4);
    case 'u': return read_hex_escape(text, 2, 6);
    default: return {};
  }
}

constexpr bool is_high_surrogate(uint32_t unit) { return (unit & ~0x3FFU) == 0xD800; }
constexpr bool is_low_surrogate(uint32_t unit) { return (unit & ~0x3FFU) == 0xDC00; }
constexpr uint32_t join_surrogates(uint32_t high, uint32_t low) {
  return 0x10000 + ((high & 0x3FFU) << 10U) + (low & 0x3FFU);
}

// The whole escape, or surrogate pair, that `text` starts with.
inline Escape read_escape(std::string_view text) {
  const Escape first = read_escape_unit(text);
  if (first.length > text.size() || is_low_surrogate(first.value)) return {};
  if (!is_high_surrogate(first.value)) return first;
  const Escape second = text.size() < 12 ? Escape{} : read_escape_unit(text.substr(6));
  if (!is_low_surrogate(second.value)) return {};
  return {12, join_surrogates(first.value, second.value)};
}

constexpr size_t kMaxUtf8Bytes = 4;

// For a code point outside ASCII. Returns how many bytes it wrote.
inline size_t write_utf8(uint32_t value, char* out) {
  size_t size = 2;
  if (value >= 0x800) size = value < 0x10000 ? 3 : 4;
  for (size_t i = size - 1; i > 0; --i, value >>= 6U) {
    out[i] = static_cast<char>(0x80 | (value & 0x3FU));
  }
  *out = static_cast<char>((0xF00U >> size) | value);
  return size;
}

}  // namespace exeat::inspect
