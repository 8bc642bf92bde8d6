// The commands that go through the gateway, or take its place: sinks, holds and bodies.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "audit/find/query_text.h"
#include "audit/members.h"
#include "base/ascii.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "cli/access.h"
#include "cli/audit/commands.h"
#include "cli/audit/home_logs.h"
#include "cli/output.h"

namespace exeat::cli {

namespace {

std::string for_a_terminal(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) text += printable(take_until(bytes, '\n')) + '\n';
  return text;
}

std::string describe_part(std::string_view name, const json::value& part) {
  if (part.is_null()) return fmt::format("--- {}: none was captured\n", name);
  const std::string how_much =
      flag_at(part, "whole") ? ""
                             : fmt::format(", of which only the start is kept ({} once decoded)",
                                           integer_at(part, "kept").value_or(0));
  return fmt::format("--- {}: {}{}\n{}", name,
                     counted(integer_at(part, "bytes").value_or(0), "byte"), how_much,
                     for_a_terminal(from_base64(view_at(part, "data")).value_or("")));
}

// From the log, since a sandbox may be long forgotten. One that has not ended may be sending now.
Result<std::set<std::string>> sandboxes_with_bodies(const Context& context,
                                                    const EraseOptions& options) {
  const std::string sandbox(trim(options.sandbox));
  const audit::Query query{.sandbox = audit::sandbox_as_stored(sandbox),
                           .user = std::string(trim(options.user)),
                           .types = {"body", "sandbox"},
                           .distrusts_index = true};
  if (query.sandbox.empty() && query.user.empty()) {
    return fail("that names nobody; give a sandbox or a user");
  }
  std::set<std::string> known;
  std::set<std::string> ids;
  std::set<std::string> ended;
  const HomeLogs logs = EXEAT_TRY(HomeLogs::open(context));
  EXEAT_TRY(audit::search(logs.all(), query, [&](std::string_view line) {
    const std::string id(audit::stored_at(line, "sandbox"));
    const std::string_view action = audit::stored_at(line, "action");
    known.insert(id);
    if (action == "captured") ids.insert(id);
    if (action == "revoked" || action == "expired" || action == "exited" || action == "forgotten") {
      ended.insert(id);
    }
    return Result<>();
  }));
  if (sandbox.empty()) std::ranges::set_difference(known, ended, std::inserter(ids, ids.end()));
  if (known.empty()) {
    return fail("the log has no sandbox of '{}'; check the spelling with `exeat log --type body`",
                printable(sandbox + query.user));
  }
  if (sandbox.empty() || ids.size() <= 1) return ids.empty() && known.size() == 1 ? known : ids;
  return fail("several sandboxes have had the name '{}'; give one of their ids: {}",
              printable(sandbox), fmt::join(ids, ", "));
}

}  // namespace

Result<int> audit_status(const Context& context) {
  const json::value status = EXEAT_TRY(call_api(context, "GET", "/v1/audit"));
  if (context.json) return print_json(status);
  const auto or_else = [&status](std::string_view key, std::string_view other) {
    return view_at(status, key).empty() ? other : view_at(status, key);
  };
  EXEAT_TRY(print(
      fmt::format("gateway: {}\non disk: up to record {}\nsync: {}\nretention: {}\nupkeep: {}\n",
                  view_at(status, "gateway"), integer_at(status, "synced_seq").value_or(0),
                  view_at(status, "sync"), or_else("retention", "forever"),
                  printable(or_else("trouble", "ok")))));
  constexpr auto kHoldColumns =
      std::to_array<std::string_view>({"name", "placed", "actor", "reason"});
  constexpr auto kSinkColumns = std::to_array<std::string_view>(
      {"name", "type", "position", "behind", "failures", "trouble"});
  for (const std::string_view key : {"holds", "sinks"}) {
    const json::value& rows = status.at(key);
    EXEAT_TRY(print(rows.as_array().empty() ? fmt::format("{}: none\n", key)
                                            : fmt::format("{}:\n", key)));
    if (!rows.as_array().empty()) {
      EXEAT_TRY(print_list(
          context, rows,
          key == "holds" ? std::span<const std::string_view>(kHoldColumns) : kSinkColumns));
    }
  }
  return kSuccess;
}

Result<int> audit_hold(const Context& context, const HoldOptions& options) {
  json::object request{{"name", as_text(options.name)}};
  if (!options.reason.empty()) request["reason"] = as_text(options.reason);
  const json::value hold = EXEAT_TRY(call_api(context, "POST", "/v1/audit/holds", request));
  return print_outcome(context, hold,
                       fmt::format("Nothing expires or is erased until `exeat audit release {}`.",
                                   shell_word(view_at(hold, "name"))));
}

Result<int> audit_release(const Context& context, const HoldOptions& options) {
  const json::value hold =
      EXEAT_TRY(call_api(context, "DELETE", "/v1/audit/holds/" + percent_encode(options.name)));
  return print_outcome(context, hold, fmt::format("The hold {} is lifted.", view_at(hold, "name")));
}

Result<int> audit_body(const Context& context, const BodyOptions& options) {
  const json::value bodies =
      EXEAT_TRY(call_api(context, "GET", "/v1/audit/bodies/" + percent_encode(options.id)));
  if (options.part.empty()) {
    return context.json ? print_json(bodies)
                        : print(describe_part("request", bodies.at("request")) +
                                describe_part("response", bodies.at("response")));
  }
  const json::value& part = bodies.at(options.part);
  if (part.is_null()) {
    return fail("its {} had no body, or that was not captured; leave out --part", options.part);
  }
  if (context.json) return print_json(part);
  if (!flag_at(part, "whole")) report("warning: only the start of this body is kept");
  const std::string bytes = from_base64(view_at(part, "data")).value_or("");
  return print(isatty(STDOUT_FILENO) == 1 ? for_a_terminal(bytes) : bytes);
}

Result<int> audit_erase(const Context& context, const EraseOptions& options) {
  const std::set<std::string> ids = EXEAT_TRY(sandboxes_with_bodies(context, options));
  const json::value erased =
      EXEAT_TRY(call_api(context, "POST", "/v1/audit/erase",
                         json::object{{"sandboxes", as_texts({ids.begin(), ids.end()})}}));
  return print_outcome(context, erased,
                       fmt::format("Erased the bodies of {}, and the keys of {} sandbox{}.",
                                   counted(integer_at(erased, "requests").value_or(0), "request"),
                                   ids.size(), ids.size() == 1 ? "" : "es"));
}

}  // namespace exeat::cli
