#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "base/url.h"

namespace exeat::config {

// A value in the config file. Every error made here starts with "LINE: ".
struct Node {
  enum class Kind : uint8_t { kEmpty, kText, kList, kMap };
  using Names = std::initializer_list<std::string_view>;

  Kind kind = Kind::kEmpty;
  int line = 1;
  // The key that it stands under; for an item, its list's.
  std::string key;
  std::string scalar;
  std::vector<Node> children;

  template <typename... Args>
  Error error(fmt::format_string<Args...> format, Args&&... args) const {
    return fail("{}: {}", line, fmt::format(format, std::forward<Args>(args)...));
  }

  // Gives this node's line to an error that has none.
  template <typename T>
  Result<T> locate(Result<T> result) const {
    if (result) return result;
    return error("{}", result.error().message);
  }

  // Null if this map lacks the key.
  const Node* find(std::string_view name) const;
  // An empty node if this map lacks the key.
  const Node& part(std::string_view name) const;
  Result<const Node*> require(std::string_view name) const;
  // Fails unless this is empty, or a map with only `known` keys.
  Result<> check_keys(std::span<const std::string_view> known) const;
  Result<> check_keys(Names known) const { return check_keys(std::span(known)); }

  // The members of a map whose keys the user chooses. An empty node has none.
  Result<std::span<const Node>> members() const;
  // The items of a list. An empty node has none, and any other is a list of one.
  std::span<const Node> items() const;

  // Never empty.
  Result<std::string> text() const;
  // A file's name, from `folder` unless it starts with "/" or "~/".
  Result<std::string> path(std::string_view folder) const;
  // The position in `words` of this node's word, in any letter case.
  Result<size_t> choice(Names words) const;
  Result<bool> flag() const;
  Result<uint32_t> number(uint32_t least, uint32_t most) const;
  Result<uint64_t> byte_size(uint64_t least, uint64_t most) const;
  Result<Duration> duration() const;
  // https://, or for `may_be_local` also http:// to this machine.
  Result<Url> url(bool may_be_local = false) const;
  // The name of a vault secret.
  Result<std::string> secret_name() const;
  // A list is run as it is, and a text by sh.
  Result<std::vector<std::string>> command() const;
  // Of each item, or of each member.
  Result<std::vector<std::string>> texts() const;
  Result<std::map<std::string, std::string>> named_texts() const;
  // With every scalar as a string.
  std::string to_json() const;

  // Each leaves `value` as it is if this map lacks the key.
  Result<> read(std::string_view name, std::string& value) const;
  Result<> read(std::string_view name, Duration& value) const;
  Result<> read(std::string_view name, std::optional<Url>& value) const;
  // The text of a key that must be there.
  Result<std::string> required_text(std::string_view name) const;
};

// "did you mean 'x'?" if one of `known` is near, else a list of them.
std::string suggest(std::string_view typed, std::span<const std::string_view> known);

}  // namespace exeat::config
