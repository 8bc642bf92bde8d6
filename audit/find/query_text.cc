#include "audit/find/query_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "audit/find/since.h"
#include "base/ascii.h"
#include "base/host.h"
#include "base/random.h"
#include "base/text.h"

namespace exeat::audit {

namespace {

Result<std::string> parse_decision(std::string_view typed) {
  std::string word = to_lower(trim(typed));
  if (word.empty()) return word;
  if (word == "allow" || word == "allowed") return "allow";
  if (word == "deny" || word == "denied") return "deny";
  if (word == "observe" || word == kObserved) return std::string(kObserved);
  return fail("'{}' is not a decision; write allow or deny, or observed", printable(typed));
}

// A URL, a port or a wildcard would match nothing, which would look like an answer.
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
       "log",       "gap",     "checkpoint",     "body",    "hold"});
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

Result<Label> parse_label(std::string_view typed) {
  std::string_view value = typed;
  Label label{std::string(trim(take_until(value, '=')))};
  if (label.name.empty()) {
    return fail("'{}' is not a label; write NAME=VALUE, or NAME for any value", printable(typed));
  }
  if (typed.find('=') != std::string_view::npos) label.value = trim(value);
  return label;
}

template <typename T>
Result<T, BadCondition> about(std::string_view name, Result<T> result) {
  if (!result) return BadCondition{name, result.error()};
  return std::move(result).take();
}

Result<void, BadCondition> parse_period(const QueryText& typed, WallTime now, Query& query) {
  if (!typed.on.empty()) {
    if (!typed.since.empty() || !typed.until.empty()) {
      return BadCondition{"on", fail("it is a whole day; leave out since and until")};
    }
    std::tie(query.since, query.until) = EXEAT_TRY(about("on", parse_day(typed.on, now)));
  }
  if (!typed.since.empty()) query.since = EXEAT_TRY(about("since", parse_since(typed.since, now)));
  if (!typed.until.empty()) query.until = EXEAT_TRY(about("until", parse_until(typed.until, now)));
  if (!query.since || !query.until || *query.since < *query.until) return {};
  return BadCondition{
      "until", fail("the period ends at {} and begins at {}; give an end that is after the start",
                    format_time(*query.until), format_time(*query.since))};
}

}  // namespace

std::string sandbox_as_stored(std::string_view typed) {
  const std::string id = to_upper(trim(typed));
  return time_in_id(id) ? id : std::string(trim(typed));
}

Result<Query, BadCondition> parse_query(const QueryText& typed, WallTime now) {
  Query query{.sandbox = sandbox_as_stored(typed.sandbox),
              .user = std::string(trim(typed.user)),
              .credential = std::string(trim(typed.credential)),
              .id = to_upper(trim(typed.id)),
              .text = typed.text};
  query.host = EXEAT_TRY(about("host", parse_host(typed.host)));
  query.decision = EXEAT_TRY(about("decision", parse_decision(typed.decision)));
  query.types = EXEAT_TRY(about("type", parse_types(typed.type)));
  for (const std::string& label : typed.labels) {
    query.labels.push_back(EXEAT_TRY(about("label", parse_label(label))));
  }
  EXEAT_TRY(parse_period(typed, now, query));
  return query;
}

}  // namespace exeat::audit
