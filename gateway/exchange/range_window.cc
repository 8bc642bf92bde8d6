#include "gateway/exchange/range_window.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"

namespace exeat::gateway {
namespace {

// Keeps a position plus a margin from overflowing, here and at the origin.
constexpr uint64_t kLargestPosition = uint64_t{1} << 62U;

// False if `text` is neither empty nor a number.
bool read_position(std::string_view text, std::optional<uint64_t>& position) {
  position = parse_decimal(trim(text));
  if (position) position = std::min(*position, kLargestPosition);
  return position || trim(text).empty();
}

struct ContentRange {
  uint64_t first;
  uint64_t last;
  std::optional<uint64_t> total;
};

std::optional<ContentRange> read_content_range(const Fields& fields) {
  const std::string value = fields.joined("content-range");
  std::string_view rest = value;
  if (!equals_ignoring_case(take_until(rest, ' '), "bytes")) return std::nullopt;
  const std::optional<uint64_t> first = parse_decimal(take_until(rest, '-'));
  const std::optional<uint64_t> last = parse_decimal(take_until(rest, '/'));
  const std::optional<uint64_t> total = parse_decimal(rest);
  if (!first || !last || *last < *first || *last > kLargestPosition) return std::nullopt;
  if (!total && rest != "*") return std::nullopt;
  return ContentRange{*first, *last, total};
}

}  // namespace

std::optional<RangeWindow> RangeWindow::widen(RequestHead& head, uint64_t margin) {
  const std::string value = to_lower(head.fields.joined("range"));
  if (value.find("bytes") == std::string::npos) return std::nullopt;
  head.fields.remove("range");

  RangeWindow window;
  window.margin_ = margin;
  std::string_view rest = value;
  if (head.method != "GET" || exeat::trim(take_until(rest, '=')) != "bytes" ||
      rest.find('-') == std::string_view::npos ||
      !read_position(take_until(rest, '-'), window.first_) || !read_position(rest, window.last_) ||
      (!window.first_ && !window.last_) || (window.last_ && window.first_ > window.last_)) {
    return std::nullopt;
  }
  const auto text = [](std::optional<uint64_t> position, auto move) {
    return position ? std::to_string(move(*position)) : "";
  };
  head.fields.add(
      "Range", fmt::format("bytes={}-{}",
                           text(window.first_, [=](uint64_t n) { return n - std::min(n, margin); }),
                           text(window.last_, [=](uint64_t n) { return n + margin; })));
  head.fields.set("Accept-Encoding", "identity");  // A slice of a coded body cannot be decoded.
  return window;
}

RangeWindow::Fit RangeWindow::narrow(ResponseHead& head) {
  if (head.status != 206) return Fit::kWhole;
  const std::optional<ContentRange> got = read_content_range(head.fields);
  if (!got || !head.body.follows) return Fit::kUnreadable;
  const uint64_t size = got->last - got->first + 1;
  const uint64_t end = got->total.value_or(got->last + 1);
  const uint64_t first = first_.value_or(end - std::min(end, last_.value_or(0)));
  // An origin may send less than was asked. What lacks its margin stays here.
  const uint64_t trailing_margin = got->total == got->last + 1 ? 0 : margin_;
  const uint64_t last = std::min(first_ ? last_.value_or(UINT64_MAX) : UINT64_MAX,
                                 got->last - std::min(got->last, trailing_margin));
  const bool has_margins =
      got->first <= first - std::min(first, margin_) && first + trailing_margin <= got->last;
  const std::string total = got->total ? std::to_string(*got->total) : "*";

  // These describe the bytes of the wider answer.
  for (const std::string_view digest : {"content-md5", "content-digest"}) {
    head.fields.remove(digest);
  }
  for (size_t i = head.fields.size(); i-- > 0;) {
    if (starts_with_ignoring_case(head.fields[i].name, "x-amz-checksum-")) head.fields.remove_at(i);
  }
  if (got->total && first >= end) {
    head.status = 416;
    head.reason = "Range Not Satisfiable";
    head.fields.set("Content-Range", fmt::format("bytes */{}", end));
    head.body = {false, 0};
    return Fit::kUnsatisfiable;
  }
  if (!has_margins || head.body.length.value_or(size) != size) return Fit::kUnreadable;
  to_skip_ = first - got->first;
  to_pass_ = last - first + 1;
  head.fields.set("Content-Range", fmt::format("bytes {}-{}/{}", first, last, total));
  head.body.length = to_pass_;
  return Fit::kTrimmed;
}

std::string_view RangeWindow::trim(std::string_view bytes) {
  if (!to_pass_) return bytes;
  const uint64_t skipped = std::min<uint64_t>(to_skip_, bytes.size());
  const std::string_view passed = bytes.substr(skipped, *to_pass_);
  to_skip_ -= skipped;
  *to_pass_ -= passed.size();
  return passed;
}

}  // namespace exeat::gateway
