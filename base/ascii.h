#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Protocol text. Nothing here depends on the locale.
namespace exeat {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_alnum(char c) { return is_digit(c) || is_upper(c) || is_lower(c); }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

constexpr bool equals_ignoring_case(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (to_lower(a[i]) != to_lower(b[i])) return false;
  }
  return true;
}

constexpr bool starts_with_ignoring_case(std::string_view text, std::string_view prefix) {
  return equals_ignoring_case(text.substr(0, prefix.size()), prefix);
}

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

// Drops spaces, tabs and line ends from both sides.
std::string_view trim(std::string_view text);

// Drops one LF or CRLF from the end.
std::string_view without_line_end(std::string_view text);
// Drops a UTF-8 byte order mark.
std::string_view without_bom(std::string_view text);

// Returns what stands before the first `separator`, and leaves in `text` what follows it.
std::string_view take_until(std::string_view& text, char separator);

// Decimal digits only: no sign, no space, no overflow.
std::optional<uint64_t> parse_decimal(std::string_view text);

}  // namespace exeat
