#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace exeat::inspect {

// Reads what may stand between two lines of wrapped digits: one line end, raw or escaped any
// number of times, and then an indent.
class LineBreak {
 public:
  static constexpr bool can_start_with(char c) { return c == '\n' || c == '\r' || c == '\\'; }

  // False if `c` is no part of it.
  constexpr bool take(char c) {
    if (++size_ > kLongest) return false;
    if (is_whole_) return c == ' ' || c == '\t';
    const bool is_escaped = std::exchange(after_backslash_, c == '\\');
    is_whole_ = c == (is_escaped ? 'n' : '\n');
    return is_whole_ || c == '\\' || c == (is_escaped ? 'r' : '\r');
  }

  constexpr bool is_whole() const { return is_whole_; }

 private:
  static constexpr size_t kLongest = 40;

  uint8_t size_ = 0;
  bool after_backslash_ = false;
  bool is_whole_ = false;
};

}  // namespace exeat::inspect
