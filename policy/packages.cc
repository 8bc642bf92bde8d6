#include "policy/packages.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/text.h"
#include "policy/path_readings.h"

namespace exeat::policy {
namespace {

// The ways in which one part of a path can name a package, the likeliest last.
using Names = std::vector<std::string>;
// Empty for a path that is about no one package.
using Mentions = std::vector<Names>;

std::string_view last_segment(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// A name may have dashes, and so may a version.
Names names_before_a_version(std::string_view file) {
  Names names;
  for (size_t dash = file.find('-'); dash != kNowhere; dash = file.find('-', dash + 1)) {
    if (dash + 1 < file.size() && is_digit(file[dash + 1])) {
      names.emplace_back(file.substr(0, dash));
    }
  }
  if (names.empty()) names.emplace_back(file);
  return names;
}

// /NAME/..., /@SCOPE/NAME/..., or the same below /-/package. Other paths below /-/ are services.
Mentions npm_mentions(std::string_view path) {
  const std::string_view file = last_segment(path);
  std::string_view name = take_until(path, '/');
  if (name == "-") name = take_until(path, '/') == "package" ? take_until(path, '/') : "";
  const std::string scope = name.starts_with('@') ? fmt::format("{}/", name) : "";
  if (!scope.empty()) name = take_until(path, '/');
  Mentions mentions;
  if (!scope.empty() || !name.empty()) mentions.push_back({fmt::format("{}{}", scope, name)});
  if (file.ends_with(".tgz") && file != name && !file.starts_with(fmt::format("{}-", name))) {
    mentions.push_back(names_before_a_version(file));
  }
  return mentions;
}

// PyPI's own areas and devpi's. Any other index has its packages at the top.
Mentions pypi_mentions(std::string_view path) {
  static const Globs kWheels{"*.whl", "*.whl.metadata", "*.egg"};
  static const Globs kArchives{"*.tar*", "*.tgz", "*.zip"};
  static const Globs kIndexes{"simple", "+simple", "pypi", "project"};
  std::string_view file = last_segment(path);
  const std::string_view area = take_until(path, '/');
  const bool is_wheel = matches_any(kWheels, file);
  const bool is_file =
      is_wheel || matches_any(kArchives, file) || (area == "packages" && !file.empty());
  Mentions mentions;
  // A wheel's name has no dash.
  if (is_file) {
    mentions.push_back(is_wheel ? Names{std::string(take_until(file, '-'))}
                                : names_before_a_version(file));
  }
  const bool is_index = matches_any(kIndexes, area);
  const std::string_view folder = is_index ? take_until(path, '/') : area;
  if (!folder.empty() && (is_index || !is_file)) mentions.push_back({std::string(folder)});
  return mentions;
}

Rule denying(std::string text, const std::string& source) {
  Rule rule{.text = std::move(text), .source = source};
  rule.pattern.methods = {"GET"};  // So that it counts as looking inside.
  return rule;
}

}  // namespace

std::string canonical_package(Ecosystem ecosystem, std::string_view name) {
  if (ecosystem == Ecosystem::kNpm) return to_lower(name);
  std::string canonical;
  for (const char c : name) {
    const bool separates = c == '-' || c == '_' || c == '.';
    if (!separates || !canonical.ends_with('-')) canonical += separates ? '-' : to_lower(c);
  }
  return canonical;
}

PackageRules::PackageRules(Ecosystem ecosystem, std::vector<Registry> registries,
                           const Globs& allowed, const Globs& denied, const std::string& source)
    : ecosystem_(ecosystem), registries_(std::move(registries)) {
  const std::string_view key = ecosystem == Ecosystem::kNpm ? "npm" : "pypi";
  for (const std::string& name : allowed) allowed_.push_back(canonical_package(ecosystem, name));
  for (const std::string& name : denied) {
    denied_.emplace_back(canonical_package(ecosystem, name),
                         denying(fmt::format("{} package {}", key, name), source));
  }
  unlisted_ = denying(fmt::format("{} packages that are not listed", key), source);
  unreadable_ = denying(fmt::format("{} packages whose name cannot be read", key), source);
}

const Rule* PackageRules::refusal(const Request& request) const {
  for (const auto& [site, prefix] : registries_) {
    const uint16_t port = request.authority.port;
    if (!site.host.matches(request.authority.host) || site.port.value_or(port) != port) continue;
    if (!request.head.upgrade.empty()) return &unreadable_;
    const Readings readings = readings_of(request.head.path());
    if (!readings.complete) return &unreadable_;
    for (const std::string& reading : readings.paths) {
      const std::string path = to_lower(percent_decode(reading));
      if (!path.starts_with(prefix + '/')) continue;
      if (const Rule* const rule = refusal_at(std::string_view(path).substr(prefix.size() + 1))) {
        return rule;
      }
    }
  }
  return nullptr;
}

const Rule* PackageRules::refusal_at(std::string_view path) const {
  for (Names& names : ecosystem_ == Ecosystem::kNpm ? npm_mentions(path) : pypi_mentions(path)) {
    for (std::string& name : names) {
      name = canonical_package(ecosystem_, name);
      for (const auto& [glob, rule] : denied_) {
        if (matches_glob(glob, name)) return &rule;
      }
    }
    if (!allowed_.empty() && !matches_any(allowed_, names.back())) return &unlisted_;
  }
  return nullptr;
}

const Rule* PackageRules::bar_to_tunnel(const Host& host) const {
  const auto is_here = [&](const Registry& registry) { return registry.site.host.matches(host); };
  return std::ranges::any_of(registries_, is_here) ? &unreadable_ : nullptr;
}

}  // namespace exeat::policy
