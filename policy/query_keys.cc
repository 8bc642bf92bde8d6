#include "policy/query_keys.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/ascii.h"
#include "base/encoding.h"
#include "policy/credential.h"

namespace exeat::policy {
namespace {

constexpr auto kAuthenticationKeys = std::to_array<std::string_view>(
    {"key", "$key", "access_token", "oauth_token", "private_token"});

constexpr auto kAwsKeys = std::to_array<std::string_view>(
    {"X-Amz-Credential", "AWSAccessKeyId", "X-Amz-Security-Token", "X-Amz-S3session-Token"});

// Calls `visit(name, value)`, both still encoded. Some servers split at ';' as well as at '&'.
template <typename Visit>
void for_each_parameter(std::string_view query, const Visit& visit) {
  while (!query.empty()) {
    for (std::string_view part = take_until(query, '&'); !part.empty();) {
      std::string_view value = take_until(part, ';');
      const std::string_view name = take_until(value, '=');
      if (!value.empty()) visit(name, value);
    }
  }
}

bool is_named(std::string_view name, std::string_view key) {
  if (name.find('%') == std::string_view::npos) return equals_ignoring_case(name, key);
  return equals_ignoring_case(percent_decode(name), key);
}

// Whether `key` has a value for which `holds` does.
template <typename Predicate>
bool has_value(std::string_view query, std::string_view key, const Predicate& holds) {
  bool found = false;
  for_each_parameter(query, [&](std::string_view name, std::string_view value) {
    found = found || (is_named(name, key) && holds(percent_decode(value)));
  });
  return found;
}

bool has_key(std::string_view parameter, std::string_view key) {
  return is_named(parameter.substr(0, parameter.find('=')), key) ||
         has_value(parameter, key, [](std::string_view) { return true; });
}

// Puts `change(parameter)` in place of each. An absent one is dropped.
template <typename Change>
void rewrite(RequestHead& head, const Change& change) {
  std::string target(head.path());
  char separator = '?';
  for (std::string_view query = head.query(); !query.empty();) {
    const std::optional<std::string_view> parameter = change(take_until(query, '&'));
    if (!parameter) continue;
    target.append(1, std::exchange(separator, '&')).append(*parameter);
  }
  head.target = std::move(target);
}

}  // namespace

std::vector<std::string> find_method_overrides(std::string_view query) {
  std::vector<std::string> methods;
  for_each_parameter(query, [&](std::string_view name, std::string_view value) {
    if (is_named(name, "$httpMethod")) methods.push_back(to_upper(trim(percent_decode(value))));
  });
  return methods;
}

std::string_view find_foreign_key(std::string_view query, const Credential& credential) {
  if (query.empty()) return {};
  for (const std::string_view key : kAuthenticationKeys) {
    if (has_other_value_in(query, key)) return key;
  }
  const std::string& own = credential.query_key;
  if (!own.empty() && has_other_value_in(query, own)) return own;
  if (credential.use != Credential::Use::kSign) return {};
  // A key's id is followed by its scope.
  const auto is_foreign = [](std::string_view value) {
    return !is_placeholder(take_until(value, '/'));
  };
  for (const std::string_view key : kAwsKeys) {
    if (has_value(query, key, is_foreign)) return key;
  }
  return {};
}

bool has_placeholder_in(std::string_view query, std::string_view key) {
  return has_value(query, key, is_placeholder);
}

bool has_other_value_in(std::string_view query, std::string_view key) {
  return has_value(query, key, [](std::string_view value) { return !is_placeholder(value); });
}

void remove_foreign_keys(RequestHead& head, const Credential& credential) {
  if (find_foreign_key(head.query(), credential).empty()) return;
  rewrite(head, [&](std::string_view parameter) {
    return find_foreign_key(parameter, credential).empty() ? std::optional(parameter)
                                                           : std::nullopt;
  });
}

void remove_keys(RequestHead& head, std::span<const std::string_view> keys) {
  rewrite(head, [&](std::string_view parameter) {
    const auto is_here = [parameter](std::string_view key) { return has_key(parameter, key); };
    return std::ranges::any_of(keys, is_here) ? std::nullopt : std::optional(parameter);
  });
}

void set_key(RequestHead& head, std::string_view key, std::string_view value) {
  const std::string wanted = fmt::format("{}={}", key, value);
  bool is_set = false;
  rewrite(head, [&](std::string_view parameter) -> std::optional<std::string_view> {
    if (!has_key(parameter, key)) return parameter;
    if (std::exchange(is_set, true)) return std::nullopt;
    return wanted;
  });
  if (is_set) return;
  head.target += head.target.find('?') == std::string::npos ? '?' : '&';
  head.target += wanted;
}

}  // namespace exeat::policy
