#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/match.h"

namespace exeat::inspect {

enum class Escaping : uint8_t { kPercent, kJson };

// One byte becomes at most "\u00XX".
constexpr size_t kMaxEscapeGrowth = 6;

// The first escape at or after `from`; npos if there is none.
size_t find_escape(std::string_view text, size_t from, Escaping escaping);

// Whether `text` ends with a whole percent or JSON escape.
bool ends_with_escape(std::string_view text);

// A text with one kind of escape undone once, and the way back. What is no valid escape stays as it
// is.
class Unescaped {
 public:
  void assign(std::string_view source, Escaping escaping);

  std::string_view text() const { return text_; }
  // The source of a span of text(), which is not empty. It never splits an escape.
  Span source_of(Span span) const;

 private:
  struct Replacement {
    Span result;
    Span source;
  };

  Span source_of_byte(size_t index) const;

  std::string text_;
  std::vector<Replacement> replacements_;
};

}  // namespace exeat::inspect
