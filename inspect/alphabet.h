#pragma once

#include <cstddef>
#include <string_view>

#include "base/ascii.h"

namespace exeat::inspect {

// In either alphabet.
constexpr bool is_base64(char c) {
  return is_alnum(c) || c == '+' || c == '/' || c == '-' || c == '_';
}

constexpr bool is_hex_digit(char c) {
  return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f');
}

// The bytes that nearly all keys are made of.
constexpr bool is_usual_key_byte(char c) {
  return is_base64(c) || c == '=' || c == '.' || c == '~' || c == ':';
}

// How many bytes at the end of `text` could belong to a token: visible ASCII, other than the
// quote and the closing brackets with which messages end.
size_t trailing_token_bytes(std::string_view text);

}  // namespace exeat::inspect
