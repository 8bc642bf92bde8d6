#include "audit/foreign_members.h"

#include <boost/json/basic_parser_impl.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/json_handler.h"

namespace exeat::audit {
namespace {

// Without branches, so that the compiler looks at many bytes at once.
bool is_one_line_of_ascii(std::string_view text) {
  constexpr size_t kBlock = 32;
  const auto is_unfit = [](char c) { return static_cast<uint8_t>(c - ' ') > '~' - ' '; };
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    uint8_t unfit = 0;
    const char* const block = text.data();
    for (size_t i = 0; i < kBlock; ++i) unfit |= static_cast<uint8_t>(is_unfit(block[i]));
    if (unfit != 0) return false;
  }
  return std::ranges::none_of(text, is_unfit);
}

constexpr auto kTakenKeys =
    std::to_array<std::string_view>({"v", "gateway", "seq", "time", "type", "prev", "key", "sig"});

// Some readers ignore the letter case of a key.
bool is_free_key(std::string_view key) {
  const auto is_plain = [](char c) { return c < 'A' || c > 'Z'; };
  return std::ranges::all_of(key, is_plain) && std::ranges::count(kTakenKeys, key) == 0;
}

struct KeyCheck : JsonHandler {
  using Code = boost::json::error_code;

  bool on_object_begin(Code& /*code*/) { return ++depth > 0; }
  bool on_object_end(size_t /*size*/, Code& /*code*/) { return --depth >= 0; }
  // A key has parts, or is not in the source, only if it was written with escapes.
  bool on_key(std::string_view key, size_t size, Code& /*code*/) {
    const bool is_literal = size == key.size() && std::less_equal()(source.data(), key.data()) &&
                            std::less()(key.data(), source.data() + source.size());
    is_fit = is_fit && (depth > 1 || (is_literal && is_free_key(key)));
    return true;
  }

  std::string_view source;
  int depth = 0;
  bool is_fit = true;
};

}  // namespace

bool are_fit_members(std::string_view members) {
  if (!members.starts_with(',') || !is_one_line_of_ascii(members)) return false;
  // In one piece, since the parser is slow to take up a text that it was stopped in.
  thread_local std::string object;
  object.assign(members).append(1, '}').front() = '{';
  boost::json::basic_parser<KeyCheck> parser({});
  parser.handler().source = object;
  KeyCheck::Code code;
  const size_t used = parser.write_some(false, object.data(), object.size(), code);
  // An empty object would leave the comma with nothing after it.
  return !code && used == object.size() && parser.handler().is_fit && members.size() > 1 &&
         members[1] == '"';
}

}  // namespace exeat::audit
