#include "policy/body/graphql_tokens.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::policy {
namespace {

constexpr std::string_view kBlockQuote = R"(""")";

bool is_name_character(char c) { return is_alnum(c) || c == '_'; }

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](char c) {
    return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r';
  });
}

// NEL, and Unicode's line and paragraph separators.
bool has_other_line_end(std::string_view text) {
  return text.find("\xC2\x85") != kNowhere || text.find("\xE2\x80\xA8") != kNowhere ||
         text.find("\xE2\x80\xA9") != kNowhere;
}

// Numbers stand only among arguments, which are skipped, so their form is left to the origin.
size_t word_size(std::string_view text, bool is_number) {
  const auto belongs = [is_number](char c) {
    return is_name_character(c) || (is_number && (c == '.' || c == '+' || c == '-'));
  };
  return static_cast<size_t>(std::ranges::find_if_not(text, belongs) - text.begin());
}

Result<size_t> block_string_size(std::string_view text) {
  const size_t end = text.find(kBlockQuote, kBlockQuote.size());
  if (end == kNowhere) return fail("a GraphQL string has no end");
  const size_t size = end + kBlockQuote.size();
  if (text[end - 1] == '\\' || text.substr(size).starts_with('"')) {
    return fail(
        "a GraphQL block string has a backslash or a quote next to a triple quote; "
        "send the text as a variable");
  }
  return size;
}

Result<size_t> string_size(std::string_view text) {
  if (text.starts_with(kBlockQuote)) return block_string_size(text);
  bool is_escaped = false;
  for (size_t at = 1; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
    if (text[at] == '"' && !is_escaped) return at + 1;
    is_escaped = text[at] == '\\' && !is_escaped;
  }
  return fail("a GraphQL string has no end on its line");
}

}  // namespace

Result<> GraphqlTokens::advance() {
  EXEAT_TRY(skip_ignored());
  if (rest_.empty()) return take(Kind::kEnd, size_t{0});
  const char first = rest_.front();
  if (first == '"') return take(Kind::kString, string_size(rest_));
  if (first == '-' || is_digit(first)) return take(Kind::kNumber, word_size(rest_, true));
  if (is_name_character(first)) return take(Kind::kName, word_size(rest_, false));
  if (rest_.starts_with("...")) return take(Kind::kPunctuator, size_t{3});
  if (std::string_view("!$():=@[]{}").find(first) != kNowhere) {
    return take(Kind::kPunctuator, size_t{1});
  }
  return fail("the GraphQL document has a character that no operation may have");
}

Result<> GraphqlTokens::skip_ignored() {
  while (true) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n,"), rest_.size()));
    if (!rest_.starts_with('#')) return {};
    const std::string_view comment = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(comment.size());
    const bool ends_in_bare_return = rest_.starts_with('\r') && !rest_.starts_with("\r\n");
    if (has_control(comment) || has_other_line_end(comment) || ends_in_bare_return) {
      return fail("a GraphQL comment has a control character or an unusual line end");
    }
  }
}

Result<> GraphqlTokens::take(Kind kind, const Result<size_t>& size) {
  if (!size) return size.error();
  kind_ = kind;
  text_ = rest_.substr(0, *size);
  rest_.remove_prefix(*size);
  if (has_control(text_)) return fail("a GraphQL string has a control character");
  return {};
}

}  // namespace exeat::policy
