#include "config/packages.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "config/names.h"

namespace exeat::config {
namespace {

using policy::Ecosystem;
using Registry = policy::PackageRules::Registry;

Result<Registry> parse_registry(std::string_view text, Ecosystem ecosystem) {
  Registry registry{EXEAT_TRY(policy::Site::take(text, to_ascii))};
  if (text.find_first_of("*?#% ") != std::string_view::npos) {
    return fail(
        "a registry is a host and perhaps a plain path; write it like "
        "npm.corp.test/repository/npm");
  }
  while (text.ends_with('/')) text.remove_suffix(1);
  // pip's index-url ends so.
  if (ecosystem == Ecosystem::kPypi && (text.ends_with("/simple") || text.ends_with("/+simple"))) {
    text = text.substr(0, text.rfind('/'));
  }
  registry.prefix = to_lower(text);
  return registry;
}

Result<policy::Globs> read_names(const Node& parent, std::string_view key, Ecosystem ecosystem) {
  const Node* const list = parent.find(key);
  if (list == nullptr) return policy::Globs();
  if (list->items().empty()) {
    return list->error("'{}' is empty; list some packages, or remove it", key);
  }
  policy::Globs names;
  for (const Node& item : list->items()) {
    const std::string& name = names.emplace_back(EXEAT_TRY(item.text()));
    const bool is_scoped = ecosystem == Ecosystem::kNpm && name.starts_with('@');
    const auto fits = [&](char c) {
      return is_alnum(c) || c == '*' || c == '-' || c == '_' || c == '.' || (is_scoped && c == '/');
    };
    const std::string_view rest = std::string_view(name).substr(is_scoped ? 1 : 0);
    if (!std::ranges::all_of(rest, fits) ||
        (is_scoped && rest.find_first_of("/*") == std::string_view::npos)) {
      return item.error(
          "'{}' is not a package's name; write it with no version, like {}", printable(name),
          ecosystem == Ecosystem::kNpm ? "react or \"@acme/*\"" : "requests or acme-*");
    }
  }
  return names;
}

Result<policy::PackageRules> read_ecosystem(const Node& node, std::string_view file_name) {
  EXEAT_TRY(node.check_keys({"allow", "deny", "registries"}));
  const Ecosystem ecosystem = node.key == "npm" ? Ecosystem::kNpm : Ecosystem::kPypi;
  const policy::Globs allowed = EXEAT_TRY(read_names(node, "allow", ecosystem));
  const policy::Globs denied = EXEAT_TRY(read_names(node, "deny", ecosystem));
  if (allowed.empty() && denied.empty()) {
    return node.error("'{}' names no package; add 'allow' or 'deny'", node.key);
  }
  std::vector<Registry> registries;
  constexpr std::array kNpm{"registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com"};
  constexpr std::array kPypi{"pypi.org", "pypi.python.org", "files.pythonhosted.org"};
  for (const char* const host : ecosystem == Ecosystem::kNpm ? kNpm : kPypi) {
    registries.push_back(EXEAT_TRY(parse_registry(host, ecosystem)));
  }
  for (const Node& item : node.part("registries").items()) {
    const std::string text = EXEAT_TRY(item.text());
    registries.push_back(EXEAT_TRY(item.locate(parse_registry(text, ecosystem))));
  }
  return policy::PackageRules(ecosystem, std::move(registries), allowed, denied,
                              fmt::format("{}:{}", file_name, node.line));
}

}  // namespace

Result<std::vector<policy::PackageRules>> read_packages(const Node& section,
                                                        std::string_view file_name) {
  EXEAT_TRY(section.check_keys({"npm", "pypi"}));
  std::vector<policy::PackageRules> packages;
  packages.reserve(section.children.size());
  for (const Node& member : section.children) {
    packages.push_back(EXEAT_TRY(read_ecosystem(member, file_name)));
  }
  return packages;
}

}  // namespace exeat::config
