#include "policy/packages.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/encoding.h"
#include "policy/path_readings.h"

namespace exeat::policy {
namespace {

constexpr size_t kNone = std::string_view::npos;

// The likeliest comes last. Empty for a path that is about no one package.
using Names = std::vector<std::string>;

// /NAME/..., /@SCOPE/NAME/..., or the same below /-/package. Other paths below /-/ are services.
Names npm_names(std::string_view path) {
  std::string_view first = take_until(path, '/');
  if (first == "-") first = take_until(path, '/') == "package" ? take_until(path, '/') : "";
  if (first.empty()) return {};
  if (!first.starts_with('@')) return {std::string(first)};
  return {fmt::format("{}/{}", first, take_until(path, '/'))};
}

// A wheel's name has no dash. A source archive's may, and so may its version.
Names names_in_file(std::string_view file) {
  if (file.find(".whl") != kNone || file.ends_with(".egg")) {
    return {std::string(take_until(file, '-'))};
  }
  Names names;
  for (size_t dash = file.find('-'); dash != kNone; dash = file.find('-', dash + 1)) {
    if (dash + 1 < file.size() && is_digit(file[dash + 1])) {
      names.emplace_back(file.substr(0, dash));
    }
  }
  if (names.empty()) names.emplace_back(file);
  return names;
}

Names pypi_names(std::string_view path) {
  const std::string_view area = take_until(path, '/');
  if (path.empty()) return {};
  if (area == "packages") return names_in_file(path.substr(path.rfind('/') + 1));
  if (area != "simple" && area != "pypi" && area != "project") return {};
  return {std::string(take_until(path, '/'))};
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
  Names names = ecosystem_ == Ecosystem::kNpm ? npm_names(path) : pypi_names(path);
  for (std::string& name : names) {
    name = canonical_package(ecosystem_, name);
    for (const auto& [glob, rule] : denied_) {
      if (matches_glob(glob, name)) return &rule;
    }
  }
  return names.empty() || allowed_.empty() || matches_any(allowed_, names.back()) ? nullptr
                                                                                  : &unlisted_;
}

const Rule* PackageRules::bar_to_tunnel(const Host& host) const {
  const auto is_here = [&](const Registry& registry) { return registry.site.host.matches(host); };
  return std::ranges::any_of(registries_, is_here) ? &unreadable_ : nullptr;
}

}  // namespace exeat::policy
