#include "audit/batch.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace exeat::audit {
namespace {

constexpr bool is_printable_ascii(char c) { return c >= ' ' && c <= '~'; }

constexpr auto kNeedsEscape = [] {
  std::array<uint8_t, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    const auto c = static_cast<char>(byte);
    table[byte] = !is_printable_ascii(c) || c == '"' || c == '\\' ? 1 : 0;
  }
  return table;
}();

bool is_plain(std::string_view text) {
  unsigned escapes = 0;
  for (const char c : text) escapes |= kNeedsEscape[static_cast<unsigned char>(c)];
  return escapes == 0;
}

// Valid until this thread's next call.
std::string_view in_quotes(std::string_view text) {
  thread_local std::string scratch;
  scratch.clear();
  append_json_string(scratch, text);
  return scratch;
}

// Keeps a line of the log one line of ASCII, whichever library wrote the JSON.
void add_as_ascii(TextBuffer& out, std::string_view json) {
  while (!json.empty()) {
    const size_t plain = std::ranges::find_if_not(json, is_printable_ascii) - json.begin();
    out.add(json.substr(0, plain));
    json.remove_prefix(plain);
    if (json.empty()) return;
    const size_t other = std::ranges::find_if(json, is_printable_ascii) - json.begin();
    // In valid JSON a run is either white space between values or text inside a string.
    if (static_cast<unsigned char>(json.front()) > '~') {
      const std::string_view escaped = in_quotes(json.substr(0, other));
      out.add(escaped.substr(1, escaped.size() - 2));
    }
    json.remove_prefix(other);
  }
}

}  // namespace

void Record::add_key(std::string_view key) { out_->add(",\"", key, "\":"); }

Record& Record::text(std::string_view key, std::string_view value) {
  if (is_plain(value)) {
    out_->add(",\"", key, "\":\"", value, "\"");
  } else {
    add_key(key);
    out_->add(in_quotes(value));
  }
  return *this;
}

Record& Record::text_or_null(std::string_view key, std::string_view value) {
  if (!value.empty()) return text(key, value);
  out_->add(",\"", key, "\":null");
  return *this;
}

Record& Record::number(std::string_view key, int64_t value) {
  add_key(key);
  out_->add_number(value);
  return *this;
}

Record& Record::flag(std::string_view key, bool value) {
  add_key(key);
  out_->add(value ? "true" : "false");
  return *this;
}

Record& Record::texts(std::string_view key, std::span<const std::string> values) {
  add_key(key);
  out_->add("[");
  std::string_view separator;
  for (const std::string& value : values) {
    out_->add(std::exchange(separator, ","), in_quotes(value));
  }
  out_->add("]");
  return *this;
}

Record& Record::json(std::string_view key, std::string_view value) {
  add_key(key);
  add_as_ascii(*out_, value.empty() ? "null" : value);
  return *this;
}

std::string as_ascii(std::string_view json) {
  TextBuffer text;
  add_as_ascii(text, json);
  return std::string(text.view());
}

Record Batch::add(std::string_view type) {
  starts_.push_back({.type = text_.size(), .members = text_.size() + type.size()});
  text_.add(type);
  return Record(text_);
}

void Batch::add_entry(const Entry& entry) {
  add(entry.type);
  text_.add(entry.members);
}

void Batch::add_all(const Batch& other) {
  const size_t shift = text_.size();
  for (const Start& start : other.starts_) {
    starts_.push_back({.type = start.type + shift, .members = start.members + shift});
  }
  text_.add(other.text_.view());
}

void Batch::clear() {
  text_.clear();
  starts_.clear();
}

Batch::Entry Batch::operator[](size_t index) const {
  const Start& start = starts_[index];
  const size_t end = index + 1 < starts_.size() ? starts_[index + 1].type : text_.size();
  return {.type = text_.view().substr(start.type, start.members - start.type),
          .members = text_.view().substr(start.members, end - start.members)};
}

}  // namespace exeat::audit
