#include "policy/body/json_tree.h"

#include <boost/json/basic_parser_impl.hpp>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/ascii.h"
#include "base/json_handler.h"

namespace exeat::policy {
namespace {

using Kind = JsonTree::Kind;
using Code = boost::json::error_code;
using Text = boost::json::string_view;

class Builder : public JsonHandler {
 public:
  explicit Builder(std::string_view source) : source_(source) {}

  bool is_full() const { return count_ > kMaxJsonValues; }
  JsonTree take() { return std::move(open_.front().children.front()); }

  bool on_object_begin(Code& code) { return open(Kind::kObject, code); }
  bool on_object_end(size_t /*size*/, Code& /*code*/) { return close(); }
  bool on_array_begin(Code& code) { return open(Kind::kList, code); }
  bool on_array_end(size_t /*size*/, Code& /*code*/) { return close(); }
  bool on_key_part(Text part, size_t /*size*/, Code& /*code*/) {
    next_.key.append(part.data(), part.size());
    // The parser points into the source for all but what it has had to decode.
    const std::less<> is_before;
    next_.has_escaped_key = next_.has_escaped_key || is_before(part.data(), source_.data()) ||
                            !is_before(part.data(), source_.data() + source_.size());
    return true;
  }
  bool on_key(Text part, size_t size, Code& code) { return on_key_part(part, size, code); }
  bool on_string_part(Text part, size_t /*size*/, Code& /*code*/) { return append(part); }
  bool on_string(Text part, size_t /*size*/, Code& code) { return add(Kind::kText, part, code); }
  bool on_number_part(Text part, Code& /*code*/) { return append(part); }
  bool on_int64(int64_t /*n*/, Text part, Code& code) { return add(Kind::kNumber, part, code); }
  bool on_uint64(uint64_t /*n*/, Text part, Code& code) { return add(Kind::kNumber, part, code); }
  bool on_double(double /*n*/, Text part, Code& code) { return add(Kind::kNumber, part, code); }
  bool on_bool(bool /*flag*/, Code& code) { return add(Kind::kFlag, {}, code); }
  bool on_null(Code& code) { return add(Kind::kNull, {}, code); }

 private:
  bool append(Text part) {
    next_.text.append(part.data(), part.size());
    return true;
  }
  bool put(std::vector<JsonTree>& list, Kind kind, Code& code) {
    next_.kind = kind;
    list.push_back(std::exchange(next_, {}));
    ++count_;
    if (is_full()) code = boost::json::error::array_too_large;
    return !is_full();
  }
  bool add(Kind kind, Text part, Code& code) {
    return append(part) && put(open_.back().children, kind, code);
  }
  bool open(Kind kind, Code& code) { return put(open_, kind, code); }
  bool close() {
    open_[open_.size() - 2].children.push_back(std::move(open_.back()));
    open_.pop_back();
    return true;
  }

  std::string_view source_;
  // The first holds the document.
  std::vector<JsonTree> open_ = std::vector<JsonTree>(1);
  JsonTree next_;
  size_t count_ = 0;
};

}  // namespace

Result<JsonTree> JsonTree::parse(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = kMaxJsonDepth;
  boost::json::basic_parser<Builder> parser(options, text);
  Code code;
  const size_t used = parser.write_some(false, text.data(), text.size(), code);
  if (parser.handler().is_full()) {
    return fail("the JSON is over the limit of {} values", kMaxJsonValues);
  }
  if (code == boost::json::error::too_deep) {
    return fail("the JSON is nested over the limit of {} levels", kMaxJsonDepth);
  }
  if (code) return fail("the body is not JSON in UTF-8, without a byte order mark");
  if (used != text.size()) return fail("more follows the end of the JSON");
  return parser.handler().take();
}

const JsonTree& JsonTree::operator[](std::string_view name) const {
  static const JsonTree kAbsent;
  const auto found = std::ranges::find(children, name, &JsonTree::key);
  return found == children.end() ? kAbsent : *found;
}

bool JsonTree::has(std::string_view name) const {
  return std::ranges::count(children, name, &JsonTree::key) != 0;
}

Result<> JsonTree::check_plain(std::initializer_list<std::string_view> names) const {
  if (kind != Kind::kObject) return fail("the JSON has another value where an object belongs");
  for (const JsonTree& member : children) {
    if (member.has_escaped_key || !is_plain_ascii(member.key)) {
      return fail("a key in the JSON has an escape, or is not plain ASCII");
    }
    const std::string folded = folded_key(member.key);
    for (const std::string_view name : names) {
      if (folded == folded_key(name) && &member != &(*this)[name]) {
        return fail("the key '{}' is repeated, or has another spelling", name);
      }
    }
  }
  return {};
}

std::string folded_key(std::string_view key) {
  std::string folded = to_lower(key);
  std::erase_if(folded, std::not_fn(is_alnum));
  return folded;
}

bool is_plain_ascii(std::string_view text) {
  return !text.empty() && trim(text) == text &&
         std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace exeat::policy
