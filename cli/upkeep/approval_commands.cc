// `exeat approvals`.

#include <array>
#include <string>
#include <string_view>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/text.h"
#include "cli/access.h"
#include "cli/output.h"
#include "cli/upkeep/commands.h"

namespace exeat::cli {
namespace {

std::string path_of(const AnswerOptions& options, std::string_view verb = {}) {
  return fmt::format("/v1/approvals/{}{}", percent_encode(options.id), verb);
}

std::string subject_of(const json::value& approval) {
  return fmt::format("{} {}{} of {}", view_at(approval, "method"), view_at(approval, "host"),
                     view_at(approval, "path"), view_at(approval, "sandbox_name"));
}

// Each line of the sandbox's stands behind a bar, so that none can pass for one of ours.
std::string preview_text(const json::value& approval) {
  std::string text;
  const auto add = [&text](std::string_view label, std::string_view value) {
    if (!value.empty()) text += fmt::format("{:<12}{}\n", label, printable(value));
  };
  for (const std::string_view key :
       {"id", "sandbox_name", "profile", "user", "credential", "expires"}) {
    add(key == "sandbox_name" ? "sandbox" : key, view_at(approval, key));
  }
  for (const std::string& rule : texts_at(approval, "rules")) add("held by", rule);
  add("marked", view_at(approval, "marks"));
  for (const std::string& act : texts_at(approval, "acts")) add("asks for", act);

  const json::value& preview = approval.at("preview");
  const auto quote = [&text](std::string_view line) {
    text += fmt::format("| {}\n", printable(line));
  };
  text += '\n';
  quote(fmt::format("{} {}", view_at(approval, "method"), view_at(approval, "url")));
  for (const json::value& header : preview.at("headers").as_array()) {
    quote(fmt::format("{}: {}", view_at(header, "name"), view_at(header, "value")));
  }
  std::string_view body = view_at(preview, "body");
  if (!body.empty()) quote("");
  while (!body.empty()) quote(take_until(body, '\n'));

  const int64_t bytes = integer_at(approval, "body_bytes").value_or(0);
  if (bytes > 0) {
    text += fmt::format("\nThe body has {} bytes{}; SHA-256 {}.\n", bytes,
                        flag_at(preview, "is_cut") ? ", NOT ALL SHOWN" : "",
                        view_at(approval, "body_sha256"));
  }
  if (flag_at(preview, "opens_a_stream")) {
    text += "\nThis opens a connection. What then goes through it is not shown.\n";
  }
  return text;
}

}  // namespace

Result<int> approvals_list(const Context& context) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"id", "sandbox_name", "expires", "body_bytes", "method", "url"});
  return print_list(context, EXEAT_TRY(call_api(context, "GET", "/v1/approvals")), kColumns);
}

Result<int> approvals_show(const Context& context, const AnswerOptions& options) {
  const json::value approval = EXEAT_TRY(call_api(context, "GET", path_of(options)));
  return context.json ? print_json(approval) : print(preview_text(approval));
}

Result<int> approvals_approve(const Context& context, const AnswerOptions& options) {
  const json::object request{{"scope", options.for_sandbox ? "sandbox" : "once"}};
  const json::value approval =
      EXEAT_TRY(call_api(context, "POST", path_of(options, "/approve"), request));
  return print_outcome(
      context, approval,
      fmt::format("Approved {}{}.", subject_of(approval),
                  options.for_sandbox
                      ? ", which is not asked about the like again; see `exeat rules list`"
                      : ""));
}

Result<int> approvals_deny(const Context& context, const AnswerOptions& options) {
  const json::object request{{"message", as_text(options.message)}};
  const json::value approval =
      EXEAT_TRY(call_api(context, "POST", path_of(options, "/deny"), request));
  return print_outcome(context, approval, fmt::format("Denied {}.", subject_of(approval)));
}

}  // namespace exeat::cli
