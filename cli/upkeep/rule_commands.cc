// `exeat allow` and `exeat rules`.

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "base/diagnostics.h"
#include "base/encoding.h"
#include "cli/access.h"
#include "cli/output.h"
#include "cli/upkeep/commands.h"

namespace exeat::cli {

Result<int> allow(const Context& context, const AllowOptions& options) {
  json::object request{{"marks", as_texts(options.marks)}, {"dry_run", options.dry_run}};
  for (const auto& [key, value] : {std::pair{"rule", options.rule},
                                   {"from", options.from},
                                   {"profile", options.profile},
                                   {"sandbox", options.sandbox},
                                   {"ttl", options.ttl},
                                   {"credential", options.credential}}) {
    if (!value.empty()) request[key] = as_text(value);
  }
  const json::value rule = EXEAT_TRY(call_api(context, "POST", "/v1/rules", request));
  const std::string sandbox = text_at(rule, "sandbox_name");
  const std::string expires = text_at(rule, "expires");
  const std::string terms = fmt::format(
      "`{}` for {}{}", view_at(rule, "rule"),
      sandbox.empty() ? "the profile " + text_at(rule, "profile") : "the sandbox " + sandbox,
      expires.empty() ? "" : " until " + expires);
  for (const std::string& note : texts_at(rule, "notes")) report("note: " + note);
  return print_outcome(context, rule,
                       options.dry_run ? fmt::format("Would allow {}.", terms)
                                       : fmt::format("Allowed {}. To undo: exeat rules rm {}",
                                                     terms, view_at(rule, "id")));
}

Result<int> rules_list(const Context& context) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"id", "kind", "profile", "sandbox_name", "credential", "expires", "actor", "rule"});
  return print_list(context, EXEAT_TRY(call_api(context, "GET", "/v1/rules")), kColumns);
}

Result<int> rules_remove(const Context& context, const std::string& id) {
  const json::value rule =
      EXEAT_TRY(call_api(context, "DELETE", "/v1/rules/" + percent_encode(id)));
  return print_outcome(context, rule, fmt::format("`{}` is removed.", view_at(rule, "rule")));
}

}  // namespace exeat::cli
