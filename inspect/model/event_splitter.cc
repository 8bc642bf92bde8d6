#include "inspect/model/event_splitter.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace exeat::inspect::model {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kDataField = "data:";
// Without steps, a stream of bare CRs would be searched to its end for each line.
constexpr size_t kSearchStep = 512;

// The first CR or LF from `at` on, or the end.
size_t find_line_end(std::string_view text, size_t at) {
  for (; at < text.size(); at += kSearchStep) {
    const std::string_view step = text.substr(at, kSearchStep);
    const size_t lf = step.find('\n');
    const size_t end = std::min(lf, step.substr(0, lf).find('\r'));
    if (end != kNowhere) return at + end;
  }
  return text.size();
}

Event parse_lines(std::string_view bytes, std::string& scratch) {
  Event event{.bytes = bytes};
  size_t data_lines = 0;
  size_t at = bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  for (size_t end = 0; at < bytes.size(); at = end + 1) {
    end = bytes[at] == '\n' ? at : find_line_end(bytes, at);
    if (!bytes.substr(at).starts_with(kDataField)) continue;
    at += kDataField.size();
    const std::string_view value = bytes.substr(at, end - at);
    if (++data_lines == 1) {
      event.data = value;
      event.data_offset = at;
      continue;
    }
    if (data_lines == 2) scratch = event.data;
    scratch.resize(at - event.data_offset, ' ');
    event.data = scratch.append(value);
  }
  return event;
}

}  // namespace

Event parse_event(Framing framing, std::string_view bytes, std::string& scratch) {
  if (framing == Framing::kServerSent) return parse_lines(bytes, scratch);
  const size_t start = std::min(bytes.find('{'), bytes.size());
  return {bytes, bytes.substr(start), start};
}

size_t EventSplitter::find_end(std::string_view bytes) {
  return framing_ == Framing::kServerSent ? find_blank_line(bytes) : find_closing_bracket(bytes);
}

size_t EventSplitter::find_blank_line(std::string_view bytes) {
  size_t at = 0;
  // Between events, the second half of a CRLF passes for a blank line, and so leaves at once.
  if (std::exchange(after_cr_, false) && place_ == Place::kBetweenLines) {
    at = bytes.starts_with('\n') ? 1 : 0;
  }
  while (at < bytes.size()) {
    const size_t end = bytes[at] == '\n' ? at : find_line_end(bytes, at);
    if (end > at && place_ != Place::kInLoneComment) {
      const bool is_lone_comment = place_ == Place::kBetweenEvents && bytes[at] == ':';
      place_ = is_lone_comment ? Place::kInLoneComment : Place::kInLine;
    }
    if (end == bytes.size()) break;
    after_cr_ = bytes.substr(end) == "\r";
    at = end + (bytes.substr(end).starts_with("\r\n") ? 2 : 1);
    place_ = place_ == Place::kInLine ? Place::kBetweenLines : Place::kBetweenEvents;
    if (place_ == Place::kBetweenEvents) return at;
  }
  return kNowhere;
}

// It only counts brackets. Whether they enclose JSON is for the parser to say.
size_t EventSplitter::find_closing_bracket(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    const char c = bytes[at];
    if (std::exchange(after_backslash_, false)) continue;
    if (c == '"') {
      in_string_ = !in_string_;
    } else if (in_string_) {
      after_backslash_ = c == '\\';
    } else if (c == '{') {
      ++depth_;
    } else if (depth_ == 0 ? c == ']' : c == '}' && --depth_ == 0) {
      return at + 1;
    }
  }
  return kNowhere;
}

}  // namespace exeat::inspect::model
