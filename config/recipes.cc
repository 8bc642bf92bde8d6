#include "config/recipes.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/ascii.h"
#include "base/digest.h"

namespace exeat::config {
namespace {

// These say where and when a credential goes, and change no token.
constexpr auto kUseKeys = std::to_array<std::string_view>(
    {"hosts", "env", "grant", "without_user", "client_certificate"});
constexpr auto kPlacementKeys =
    std::to_array<std::string_view>({"header", "format", "basic_user", "query"});

}  // namespace

Result<> check_credential_keys(const Node& node, Node::Names own, bool is_sent) {
  std::vector<std::string_view> known{"type", "secret", "scope"};
  known.insert(known.end(), own.begin(), own.end());
  known.insert(known.end(), kUseKeys.begin(), kUseKeys.end());
  if (is_sent) known.insert(known.end(), kPlacementKeys.begin(), kPlacementKeys.end());
  return node.check_keys(known);
}

Result<std::vector<std::string>> read_words(const Node& node) {
  std::vector<std::string> words;
  std::vector<std::string> texts = EXEAT_TRY(node.texts());
  for (std::string& text : texts) {
    std::ranges::replace_if(text, [](char c) { return c == ',' || c == '\n'; }, ' ');
    for (std::string_view rest = text; !rest.empty();) {
      if (const std::string_view word = take_until(rest, ' '); !word.empty()) {
        words.emplace_back(word);
      }
    }
  }
  return words;
}

uint64_t fingerprint_of(std::string_view text) {
  uint64_t number = 0;
  std::memcpy(&number, sha256(text).bytes.data(), sizeof number);
  return number | 1U;
}

uint64_t recipe_fingerprint(const Node& node) {
  Node recipe = node;
  std::erase_if(recipe.children, [](const Node& member) {
    return std::ranges::count(kUseKeys, member.key) +
               std::ranges::count(kPlacementKeys, member.key) >
           0;
  });
  std::ranges::sort(recipe.children, {}, &Node::key);
  return fingerprint_of(recipe.to_json());
}

}  // namespace exeat::config
