#include <array>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/http_message.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "inspect/secret_set.h"
#include "vault/broker/jwt.h"
#include "vault/broker/providers.h"
#include "vault/vault.h"

namespace exeat::cli {
namespace {

std::string path_of(const SecretOptions& options) {
  return "/v1/secrets/" + percent_encode(options.name);
}

Result<WallTime> parse_expiry(std::string_view typed) {
  if (const std::optional<WallTime> time = parse_time(trim(typed))) return *time;
  const Result<Duration> duration = parse_duration(typed);
  // A bare number would be seconds, which nobody means here.
  if (duration && !is_digit(trim(typed).back())) return wall_now() + *duration;
  return fail("--expires takes a date or a duration; write it like 2027-01-31 or 90d");
}

void warn_about(const Secret& value) {
  if (value.size() < inspect::kMinSecretBytes) {
    report(fmt::format("warning: a value under {} bytes is neither blocked nor masked in traffic",
                       inspect::kMinSecretBytes));
  }
  const bool is_key_file = !vault::private_key_lines(value.reveal()).empty() ||
                           (value.reveal().find('\n') != std::string_view::npos &&
                            vault::read_aws_key(value.reveal(), {}));
  if (!is_key_file && !is_field_value(value.reveal())) {
    report(
        "warning: the value has a line end, a control character or an outer space, so a header "
        "cannot hold it; set it again if that is a slip");
  }
}

}  // namespace

Result<int> secret_set(const Context& context, const SecretOptions& options) {
  EXEAT_TRY(vault::check_secret_name(options.name));
  EXEAT_TRY(require_home(context));
  json::object request{{"user", options.user}};
  if (!options.expires.empty()) {
    request["expires"] = format_time(EXEAT_TRY(parse_expiry(options.expires)));
  }
  const Secret value = EXEAT_TRY(read_secret_value(options.name));
  request["value"] = to_base64(value).reveal();
  const json::value stored =
      EXEAT_TRY(call_api(context, "PUT", path_of(options), std::move(request)));
  if (!options.expires.empty() && member(stored, "expires") == nullptr) {
    return fail(
        "the running gateway is of an earlier release, and stored it with no expiry; restart it");
  }
  warn_about(value);
  pass_on_warning(stored);
  return print_outcome(context, stored,
                       fmt::format("Stored {}, version {}.", options.name,
                                   integer_at(stored, "version").value_or(0)));
}

Result<int> secret_list(const Context& context) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"name", "user", "version", "updated", "expires", "last_used", "used_by"});
  return print_list(context, EXEAT_TRY(call_api(context, "GET", "/v1/secrets")), kColumns);
}

Result<int> secret_remove(const Context& context, const SecretOptions& options) {
  const json::value removed = EXEAT_TRY(
      call_api(context, "DELETE", path_of(options), json::object{{"user", options.user}}));
  return print_outcome(context, removed, fmt::format("Removed {}.", options.name));
}

Result<int> secret_history(const Context& context, const SecretOptions& options) {
  constexpr auto kColumns = std::to_array<std::string_view>({"version", "updated", "expires"});
  const json::value versions = EXEAT_TRY(call_api(context, "GET", path_of(options) + "/versions",
                                                  json::object{{"user", options.user}}));
  return print_list(context, versions, kColumns);
}

Result<int> secret_roll_back(const Context& context, const SecretOptions& options) {
  json::object request{{"user", options.user}};
  if (options.version) request["version"] = *options.version;
  const json::value stored =
      EXEAT_TRY(call_api(context, "POST", path_of(options) + "/rollback", std::move(request)));
  return print_outcome(context, stored,
                       fmt::format("{} has its earlier value again, as version {}.", options.name,
                                   integer_at(stored, "version").value_or(0)));
}

}  // namespace exeat::cli
