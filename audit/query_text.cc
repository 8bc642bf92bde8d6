#include "audit/query_text.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/host.h"
#include "base/text.h"
#include <fmt/format.h>

namespace exeat::audit {

Result<std::string> parse_decision(std::string_view typed) {
  std::string word = to_lower(trim(typed));
  if (word.empty()) return word;
  if (word == "allow" || word == "allowed") return "allow";
  if (word == "deny" || word == "denied") return "deny";
  if (word == "observe" || word == kObserved) return std::string(kObserved);
  return fail("'{}' is not a decision; write allow or deny, or observed", printable(typed));
}

Result<std::string> parse_host(std::string_view typed) {
  const std::string_view text = trim(typed);
  const bool more_than_a_host =
      text.find_first_of("/:") != std::string_view::npos || text.starts_with("*.");
  if (Host::parse(text) || !more_than_a_host) return std::string(text);
  return fail(
      "'{}' is not one host; give a name or an address, with no scheme, port, path or wildcard",
      printable(typed));
}

Result<std::vector<std::string>> parse_types(std::string_view typed) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"request",   "result",  "connection",     "denials", "approval", "rule",
       "sandbox",   "command", "command_result", "files",   "grant",    "token",
       "api_token", "secret",  "vault",          "ca",      "config",   "gateway",
       "log",       "gap"});
  std::vector<std::string> types;
  while (!typed.empty()) {
    const std::string& type = types.emplace_back(to_lower(trim(take_until(typed, ','))));
    if (std::ranges::count(kTypes, type) == 0) {
      return fail("'{}' is not a type of record; write one of: {}", printable(type),
                  fmt::join(kTypes, ", "));
    }
  }
  return types;
}

}  // namespace exeat::audit
