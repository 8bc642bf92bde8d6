#include "inspect/escapes.h"

#include <algorithm>

#include "base/text.h"
#include "inspect/escape_syntax.h"

namespace exeat::inspect {
namespace {

// Returns how many bytes it wrote, which is never more than the escape took.
size_t write_value(uint32_t value, Escaping escaping, char* out) {
  if (escaping == Escaping::kJson && value >= 0x80) return write_utf8(value, out);
  *out = static_cast<char>(value);
  return 1;
}

inline size_t find_introducer(std::string_view text, size_t from, Escaping escaping) {
  return text.find(escaping == Escaping::kJson ? '\\' : '%', from);
}

}  // namespace

size_t find_escape(std::string_view text, size_t from, Escaping escaping) {
  size_t at = find_introducer(text, from, escaping);
  while (at != kNowhere && read_escape(text.substr(at)).length == 0) {
    at = find_introducer(text, at + 1, escaping);
  }
  return at;
}

bool ends_with_escape(std::string_view text) {
  const auto has = [text](char introducer, size_t length) {
    if (text.size() < length) return false;
    const std::string_view tail = text.substr(text.size() - length);
    return tail[0] == introducer && read_escape(tail).length == length;
  };
  return has('\\', 2) || has('%', 3) || has('\\', 4) || has('\\', 6);
}

void Unescaped::assign(std::string_view source, Escaping escaping) {
  text_.resize(source.size());
  replacements_.clear();
  size_t read = 0;
  size_t written = 0;
  for (size_t at = find_introducer(source, 0, escaping); at != kNowhere;) {
    const Escape escape = read_escape(source.substr(at));
    if (escape.length > 0) {
      written += source.copy(&text_[written], at - read, read);
      const size_t size = write_value(escape.value, escaping, &text_[written]);
      read = at + escape.length;
      replacements_.push_back({{written, written + size}, {at, read}});
      written += size;
    }
    at = find_introducer(source, std::max(read, at + 1), escaping);
  }
  written += source.copy(&text_[written], source.size() - read, read);
  text_.resize(written);
}

Span Unescaped::source_of(Span span) const {
  return {source_of_byte(span.begin).begin, source_of_byte(span.end - 1).end};
}

Span Unescaped::source_of_byte(size_t index) const {
  const auto after = std::ranges::upper_bound(
      replacements_, index, {}, [](const Replacement& each) { return each.result.begin; });
  if (after == replacements_.begin()) return {index, index + 1};
  const Replacement& before = *std::prev(after);
  if (index < before.result.end) return before.source;
  return Span{0, 1}.shifted(before.source.end + index - before.result.end);
}

}  // namespace exeat::inspect
