#include "inspect/model/json_text.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/ascii.h"

namespace exeat::inspect::model {
namespace {

constexpr size_t kUnicodeEscape = 6;

// `digits` are the possible second digits: 8 to b for the first of a pair, c to f for the second.
bool starts_with_surrogate(std::string_view text, std::string_view digits) {
  return text.size() >= kUnicodeEscape && starts_with_ignoring_case(text, "\\ud") &&
         digits.find(to_lower(text[3])) != std::string_view::npos;
}

// Returns the length of what it has dealt with.
size_t mend_escape(std::string& json, size_t at) {
  const std::string_view rest = std::string_view(json).substr(at);
  if (starts_with_surrogate(rest, "89ab") &&
      starts_with_surrogate(rest.substr(kUnicodeEscape), "cdef")) {
    return 2 * kUnicodeEscape;
  }
  if (starts_with_surrogate(rest, "89abcdef")) json.replace(at, kUnicodeEscape, "\\ufffd");
  return 2;
}

void mend_number(std::string& json, size_t at) {
  for (const std::string_view word : {"NaN", "Infinity"}) {
    if (!std::string_view(json).substr(at).starts_with(word)) continue;
    json.replace(at, word.size(), word.size(), ' ');
    json[at] = '0';
  }
}

// One character or byte of a string.
struct Sizes {
  size_t written = 1;
  size_t decoded = 1;
};

Sizes sizes_of_first(std::string_view written, std::string_view decoded) {
  if (written.front() != '\\') return {};
  if (written[1] != 'u') return {.written = 2};
  const size_t bytes = std::max(std::countl_one(static_cast<uint8_t>(decoded.front())), 1);
  return {bytes == 4 ? 2 * kUnicodeEscape : kUnicodeEscape, bytes};
}

}  // namespace

std::string make_strict(std::string_view json) {
  std::string strict(json);
  bool in_string = false;
  for (size_t at = 0; at < strict.size();) {
    if (strict[at] == '"') in_string = !in_string;
    if (!in_string) mend_number(strict, at);
    at += strict[at] == '\\' ? mend_escape(strict, at) : 1;
  }
  return strict;
}

void StringMasker::mask(size_t ordinal, std::string_view value, std::string_view masked) {
  skip_to(ordinal);
  for (size_t i = 0; i < value.size();) {
    const Sizes sizes = sizes_of_first(json_.substr(at_), value.substr(i));
    // An escape is masked whole.
    for (const size_t end = i + sizes.decoded; i < end; ++i) {
      if (masked[i] != value[i]) std::ranges::fill(out_.subspan(at_, sizes.written), masked[i]);
    }
    at_ += sizes.written;
  }
}

// To just after the string's opening quote.
void StringMasker::skip_to(size_t ordinal) {
  for (; quotes_ <= 2 * ordinal; at_ += json_[at_] == '\\' ? 2 : 1) {
    if (json_[at_] == '"') ++quotes_;
  }
}

}  // namespace exeat::inspect::model
