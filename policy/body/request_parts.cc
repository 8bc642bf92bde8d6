#include "policy/body/request_parts.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/encoding.h"
#include "policy/header_name.h"
#include "policy/query_keys.h"

namespace exeat::policy {
namespace {

constexpr size_t kMaxParameters = 256;

Result<std::string> decode(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  std::string decoded = percent_decode(spaced);
  // Each escape that is whole makes the text two bytes shorter.
  const auto escapes = static_cast<size_t>(std::ranges::count(text, '%'));
  if (decoded.size() + (2 * escapes) != text.size()) return fail("a parameter has a broken escape");
  return decoded;
}

}  // namespace

Result<std::string> media_type_of(const RequestHead& head) {
  if (head.fields.count("content-type") != 1) return fail("the body must have one Content-Type");
  const std::string value = to_lower(head.fields.joined("content-type"));
  std::string_view rest = value;
  const std::string_view type = trim(take_until(rest, ';'));
  rest = trim(rest);
  if (!rest.empty() && rest != "charset=utf-8" && rest != "charset=\"utf-8\"") {
    return fail("the Content-Type has a parameter other than charset=utf-8");
  }
  return std::string(type);
}

bool only_reads(const RequestHead& head) {
  for (const Field field : head.fields) {
    if (is_method_override(field.name)) return false;
  }
  return (head.method == "GET" || head.method == "HEAD" || head.method == "OPTIONS") &&
         find_method_overrides(head.query()).empty();
}

Result<std::vector<Parameter>> parameters_of(std::string_view text) {
  if (text.find_first_of(";#") != std::string_view::npos) {
    return fail("a parameter has a ';' or '#' that is not escaped");
  }
  std::vector<Parameter> parameters;
  while (!text.empty()) {
    std::string_view rest = take_until(text, '&');
    if (rest.empty()) continue;
    if (parameters.size() == kMaxParameters) {
      return fail("there are over {} parameters", kMaxParameters);
    }
    std::string name = EXEAT_TRY(decode(take_until(rest, '=')));
    std::string value = EXEAT_TRY(decode(rest));
    parameters.push_back({std::move(name), std::move(value)});
  }
  return parameters;
}

}  // namespace exeat::policy
