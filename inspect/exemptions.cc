#include "inspect/exemptions.h"

#include <algorithm>

#include "base/ascii.h"
#include "inspect/alphabet.h"
#include "inspect/escapes.h"

namespace exeat::inspect {
namespace {

constexpr size_t kBase64Context = 24;
constexpr unsigned kLengthDelimited = 2;

unsigned wire_type(char tag) { return static_cast<uint8_t>(tag) & 7U; }

bool is_mixed_base64(std::string_view text) {
  return std::all_of(text.rbegin(), text.rend(), is_base64) &&
         std::ranges::any_of(text, is_upper) && std::ranges::any_of(text, is_lower);
}

// Takes a line end, real or escaped, from the end of `text`.
bool drop_line_end(std::string_view& text) {
  for (const std::string_view end : {"\r\n", "\n", "\\r\\n", "\\n"}) {
    if (!text.ends_with(end)) continue;
    text.remove_suffix(end.size());
    return true;
  }
  return false;
}

// Whether `text` ends in a full line of base64, a line end, and the start of another line.
bool ends_in_wrapped_base64(std::string_view text) {
  for (size_t column = 0; !drop_line_end(text); ++column, text.remove_suffix(1)) {
    if (text.empty() || column == 76 || !is_base64(text.back())) return false;
  }
  return std::ranges::any_of(std::array<size_t, 3>{60, 64, 76}, [text](size_t width) {
    // One line of that width could be another key. Two are not.
    std::string_view rest = text;
    for (int line = 0; line < 2; ++line) {
      if (rest.size() < width || !is_mixed_base64(rest.substr(rest.size() - width))) return false;
      rest.remove_suffix(width);
      if (!drop_line_end(rest)) return false;
    }
    return true;
  });
}

// How long the mark is that starts `text`. Zero if there is none.
size_t mark_at(std::string_view text) {
  const auto length = [text](std::string_view mark) {
    return starts_with_ignoring_case(text, mark) ? mark.size() : 0;
  };
  switch (to_lower(text.front())) {
    case 'e': return length("example");
    case 'p': return length("placeholder");
    case 'x': return length("xxxxxxxx");
    case 'y': return length("your-") + length("your_");
    default: return 0;
  }
}

}  // namespace

bool is_touched_before(const Window& window, size_t begin, const Alphabet* apart) {
  if (apart == nullptr || begin == 0 || !apart->has(window.text[begin - 1])) return false;
  if (window.is_protobuf && end_of_field(window.text, begin)) return false;
  return !ends_with_escape(window.text.substr(0, begin));
}

bool is_touched_after(const Window& window, size_t end, const Alphabet* apart) {
  if (apart == nullptr || end == window.text.size() || !apart->has(window.text[end])) return false;
  const unsigned type = wire_type(window.text[end]);
  return !window.is_protobuf || (type > kLengthDelimited && type != 5);
}

bool is_inside_base64(std::string_view text, size_t begin) {
  const std::string_view before = Span{step_back(begin, kContextBytes), begin}.of(text);
  if (before.size() < kBase64Context) return false;
  // A slash or a plus may be part of base64, but more often sets a token off.
  const bool is_set_off = before.back() == '/' || before.back() == '+' || ends_with_escape(before);
  return (!is_set_off && is_mixed_base64(before.substr(before.size() - kBase64Context))) ||
         ends_in_wrapped_base64(before);
}

std::optional<size_t> end_of_field(std::string_view text, size_t begin) {
  if (begin < 2) return std::nullopt;
  const auto last = static_cast<uint8_t>(text[begin - 1]);
  const auto previous = static_cast<uint8_t>(text[begin - 2]);
  // The first byte of a tag has the wire type. A byte of 0x80 or more says that another follows.
  const bool follows_long = begin >= 3 && wire_type(text[begin - 3]) == kLengthDelimited;
  if (last >= 0x80) return std::nullopt;
  if (previous >= 0x80 && follows_long) return begin + (previous & 0x7FU) + (size_t{last} << 7U);
  const bool has_long_tag = follows_long && static_cast<uint8_t>(text[begin - 3]) >= 0x80;
  if (has_long_tag || wire_type(text[begin - 2]) == kLengthDelimited) return begin + last;
  return std::nullopt;
}

bool Examples::has_mark(Span token) {
  if (latest_.size() > 0 && token.covers(latest_)) return true;
  const std::string_view text = text_.substr(0, token.end);
  // From the end, since the last mark serves the most candidates to come.
  for (size_t at = token.end; at > token.begin; --at) {
    const size_t size = mark_at(text.substr(at - 1));
    if (size == 0) continue;
    latest_ = {at - 1, at - 1 + size};
    return true;
  }
  return false;
}

}  // namespace exeat::inspect
