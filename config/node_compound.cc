// Values that are made of several, or that have a syntax of their own.
#include "base/text.h"
#include "config/node.h"
#include "vault/vault.h"

namespace exeat::config {

Result<Url> Node::url(bool may_be_local) const {
  // Not quoted, since it may have a password in it.
  const std::optional<Url> parsed = Url::parse(EXEAT_TRY(text()));
  if (!parsed) {
    return error("'{}' takes a whole URL with no user in it; write it like https://host/path", key);
  }
  if (parsed->scheme == Scheme::kHttps || (may_be_local && parsed->is_loopback())) return *parsed;
  return error("secrets go only over verified TLS{}; start '{}' with https://",
               may_be_local ? ", or to 127.0.0.1" : "", key);
}

Result<std::string> Node::secret_name() const {
  std::string name = EXEAT_TRY(text());
  if (vault::check_secret_name(name)) return name;
  return error(
      "'{}' takes the name of a vault secret, never a value; store the value with 'exeat secret "
      "set NAME'",
      printable(key));
}

Result<std::vector<std::string>> Node::command() const {
  if (kind != Kind::kList) {
    std::string script = EXEAT_TRY(text());
    return std::vector<std::string>{"/bin/sh", "-c", std::move(script)};
  }
  std::vector<std::string> words;
  for (const Node& word : children) {
    if (word.kind != Kind::kText) EXEAT_TRY(word.text());
    words.push_back(word.scalar);
  }
  if (words.empty()) return error("'{}' is empty; name a program", key);
  return words;
}

Result<std::vector<std::string>> Node::texts() const {
  std::vector<std::string> all;
  for (const Node& item : items()) all.push_back(EXEAT_TRY(item.text()));
  return all;
}

Result<std::map<std::string, std::string>> Node::named_texts() const {
  std::map<std::string, std::string> all;
  const std::span<const Node> pairs = EXEAT_TRY(members());
  for (const Node& pair : pairs) all[pair.key] = EXEAT_TRY(pair.text());
  return all;
}

std::string Node::to_json() const {
  std::string out;
  if (kind == Kind::kEmpty) return "null";
  if (kind == Kind::kText) {
    append_json_string(out, scalar);
    return out;
  }
  for (const Node& child : children) {
    if (!out.empty()) out += ',';
    if (kind == Kind::kMap) {
      append_json_string(out, child.key);
      out += ':';
    }
    out += child.to_json();
  }
  return kind == Kind::kMap ? '{' + out + '}' : '[' + out + ']';
}

Result<> Node::read(std::string_view name, std::string& value) const {
  if (const Node* const member = find(name)) value = EXEAT_TRY(member->text());
  return {};
}

Result<> Node::read(std::string_view name, Duration& value) const {
  if (const Node* const member = find(name)) value = EXEAT_TRY(member->duration());
  return {};
}

Result<> Node::read(std::string_view name, std::optional<Url>& value) const {
  if (const Node* const member = find(name)) value = EXEAT_TRY(member->url());
  return {};
}

Result<std::string> Node::required_text(std::string_view name) const {
  return EXEAT_TRY(require(name))->text();
}

}  // namespace exeat::config
