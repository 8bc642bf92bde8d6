#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace exeat::policy {

constexpr size_t kMaxJsonDepth = 256;
constexpr size_t kMaxJsonValues = 1'000'000;

// JSON with what an ordinary tree forgets, and servers disagree about: repeated keys, and keys
// that were written with escapes.
struct JsonTree {
  enum class Kind : uint8_t { kNull, kFlag, kNumber, kText, kList, kObject };

  // Takes one value of RFC 8259 in UTF-8, and nothing else. Errors quote nothing.
  static Result<JsonTree> parse(std::string_view text);

  // The first member with exactly this key; a null if there is none.
  const JsonTree& operator[](std::string_view name) const;
  bool has(std::string_view name) const;
  bool is_null() const { return kind == Kind::kNull; }
  // Fails unless this is an object in which no server could find one of `names` but where we do.
  Result<> check_plain(std::initializer_list<std::string_view> names) const;

  Kind kind = Kind::kNull;
  bool has_escaped_key = false;
  std::string key;
  // Of a string, decoded; of a number, as it was written.
  std::string text;
  std::vector<JsonTree> children;
};

// What is left of a key for the most lenient of servers: its letters and digits, in lower case.
std::string folded_key(std::string_view key);
// Neither empty nor padded with spaces. Servers cut, trim or fold other text in ways of their own.
bool is_plain_ascii(std::string_view text);

}  // namespace exeat::policy
