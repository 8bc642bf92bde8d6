#include "inspect/model/event_reader.h"

#include <boost/json/basic_parser_impl.hpp>

#include <functional>
#include <span>
#include <string>

#include "base/json_handler.h"
#include "inspect/model/json_text.h"
#include "inspect/model/members.h"

namespace exeat::inspect::model {
namespace {

using ErrorCode = boost::json::error_code;
using Text = boost::json::string_view;

// Room for a larger event's text is given back.
constexpr size_t kKeptBytes = size_t{64} << 10;

// Follows the table of members through one document, as the parser's handler.
class Walker : public JsonHandler {
 public:
  // Forgets the last document. The next has at most `size` bytes.
  void prepare(size_t size) {
    content = {.deltas = std::move(content.deltas)};
    content.deltas.clear();
    frames_.clear();
    texts_.clear();
    name_.clear();
    if (texts_.capacity() > kKeptBytes) texts_.shrink_to_fit();
    if (name_.capacity() > kKeptBytes) name_.shrink_to_fit();
    if (texts_.capacity() < size) texts_.reserve(size);  // Deltas point into it.
    member_ = &kDocument;
    ignored_depth_ = strings_ = type_hash_ = 0;
    ends_item_ = false;
  }

  bool on_object_begin(ErrorCode&) {
    if (member_ == nullptr || member_->child == Node::kNone) {
      if (ignored_depth_++ == 0) ignored_member_ = member_;
    } else {
      frames_.push_back({.member = member_, .first_delta = content.deltas.size()});
    }
    member_ = nullptr;
    return true;
  }

  bool on_object_end(size_t, ErrorCode&) {
    if (ignored_depth_ == 0) {
      close_frame();
    } else if (--ignored_depth_ == 0) {
      member_ = ignored_member_;
    }
    return true;
  }

  bool on_key_part(Text part, size_t, ErrorCode&) {
    name_.append(part.data(), part.size());
    return true;
  }

  bool on_key(Text end, size_t, ErrorCode&) {
    ++strings_;
    if (ignored_depth_ == 0) {
      member_ = find_member(frames_.back().member->child, whole_name(end));
      if (member_ != nullptr) notice(member_->shows);
    }
    name_.clear();
    return true;
  }

  bool on_string_part(Text part, size_t, ErrorCode&) {
    if (wants_string()) texts_.append(part.data(), part.size());
    return true;
  }

  bool on_string(Text end, size_t size, ErrorCode&) {
    const size_t ordinal = strings_++;
    if (!wants_string()) return true;
    texts_.append(end.data(), end.size());
    const std::string_view text = std::string_view(texts_).substr(texts_.size() - size);
    if (means(Meaning::kType)) {
      take_type(text);
    } else if (content.deltas.size() < kMaxDeltas) {
      content.deltas.push_back(
          {{.channel = member_->channel}, text, ordinal, means(Meaning::kArgument)});
    } else {
      content.failure = "an event of the model's has over 1,024 pieces of text";
    }
    return true;
  }

  bool on_int64(int64_t number, Text, ErrorCode&) {
    if (means(Meaning::kItemIndex)) frames_.back().item = number;
    if (means(Meaning::kPartIndex)) frames_.back().part = number;
    if (means(Meaning::kSequenceNumber)) content.sequence_number = number;
    return true;
  }

  bool on_bool(bool value, ErrorCode&) {
    if (means(Meaning::kPartIndex)) frames_.back().part = value ? 1 : 0;
    if (means(Meaning::kContinues)) frames_.back().continues = value;
    return true;
  }

  Content content;

 private:
  static constexpr Member kDocument{.child = Node::kRoot};

  // An open object. Its indexes may come after its text.
  struct Frame {
    const Member* member = nullptr;
    size_t first_delta = 0;
    std::optional<int64_t> item;
    std::optional<int64_t> part;
    bool continues = false;
  };

  bool means(Meaning meaning) const { return member_ != nullptr && member_->meaning == meaning; }
  bool wants_string() const {
    return means(Meaning::kText) || means(Meaning::kArgument) || means(Meaning::kType);
  }

  std::string_view whole_name(Text end) {
    if (name_.empty()) return {end.data(), end.size()};
    return name_.append(end.data(), end.size());
  }

  void notice(Format format) {
    if (content.format == Format::kUnknown) content.format = format;
  }

  void take_type(std::string_view type) {
    const Format format = format_of_type(type);
    notice(format);
    ends_item_ = ends_item(type);
    // Responses has one member for all its channels, and tells them apart by the event's type.
    if (format == Format::kResponses) type_hash_ = std::hash<std::string_view>()(type);
  }

  void close_frame() {
    const Frame& frame = frames_.back();
    const bool is_root = frames_.size() == 1;
    for (Delta& delta : std::span(content.deltas).subspan(frame.first_delta)) {
      if (frame.item) delta.id.item = *frame.item;
      if (frame.part) delta.id.part = *frame.part;
      if (frame.continues) delta.ends_text = false;
      if (is_root) delta.id.channel += type_hash_;
    }
    if (is_root && ends_item_) content.ended_item = frame.item;
    member_ = frame.member;  // For the next element, if this is one.
    frames_.pop_back();
  }

  std::vector<Frame> frames_;
  // The member whose value is being read, if it is of interest.
  const Member* member_ = nullptr;
  const Member* ignored_member_ = nullptr;
  size_t ignored_depth_ = 0;
  size_t strings_ = 0;
  size_t type_hash_ = 0;
  bool ends_item_ = false;
  std::string name_;
  std::string texts_;
};

using Parser = boost::json::basic_parser<Walker>;

bool parse(Parser& parser, std::string_view data) {
  parser.reset();
  parser.handler().prepare(data.size());
  ErrorCode error;
  return parser.write_some(false, data.data(), data.size(), error) == data.size() && !error;
}

}  // namespace

const Content& read_event(std::string_view data) {
  thread_local Parser parser({.max_depth = kMaxJsonDepth, .allow_invalid_utf8 = true});
  Content& content = parser.handler().content;
  const size_t start = data.find_first_not_of(" \t");
  if (start == std::string_view::npos || data[start] != '{') {
    parser.handler().prepare(0);
  } else if (!parse(parser, data) && !parse(parser, make_strict(data))) {
    content.failure = "an event of the model's is not JSON, or is nested over 256 deep";
  }
  return content;
}

}  // namespace exeat::inspect::model
