#include <array>

#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/trust_variables.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/environment_format.h"
#include "cli/output.h"
#include "config/names.h"

namespace exeat::cli {
namespace {

Result<EnvironmentFormat> format_of(const Context& context, const RegisterOptions& options) {
  if (options.format.empty()) return EnvironmentFormat::kJson;
  const EnvironmentFormat format = EXEAT_TRY(parse_environment_format(options.format));
  if (context.json && format != EnvironmentFormat::kJson) {
    return fail("--json and --format ask for different things; keep one");
  }
  return format;
}

std::string ca_path_of(const Context& context, const RegisterOptions& options) {
  return options.ca_path.empty() ? context.home.ca_bundle() : options.ca_path;
}

// Finds whatever could keep the answer from being printed, while there is no sandbox yet.
Result<EnvironmentFormat> check_options(const Context& context, const RegisterOptions& options) {
  const EnvironmentFormat format = EXEAT_TRY(format_of(context, options));
  if (!options.proxy_address.empty()) {
    const auto address = config::parse_proxy_address(options.proxy_address);
    if (!address) return fail("--proxy-address: {}", address.error().message);
  }
  if (!options.ca_path.empty() && !options.ca_path.starts_with('/')) {
    return fail("--ca-path is read inside the sandbox, from any folder; start it with '/'");
  }
  // The other values are made of letters, digits and the punctuation of a URL.
  const Result<> fits = check_value(format, ca_path_of(context, options));
  if (!fits) return fail("the CA's path {}; give another with --ca-path", fits.error().message);
  return format;
}

}  // namespace

Result<int> sandbox_register(const Context& context, const RegisterOptions& options) {
  const Result<EnvironmentFormat> format = check_options(context, options);
  if (!format) {
    report(format.error().message);
    return kBadUsage;
  }
  json::object request{{"profile", options.profile}, {"name", options.name},
                       {"user", options.user},       {"marks", to_json(options.marks)},
                       {"ca_path", options.ca_path}, {"proxy_address", options.proxy_address}};
  request["labels"] = labels_of(options.labels);
  if (!options.ttl.empty()) request["ttl"] = options.ttl;
  const json::value sandbox =
      EXEAT_TRY(call_api(context, "POST", "/v1/sandboxes", std::move(request)));
  EXEAT_TRY(check_marks_taken(options.marks, sandbox));
  return print(format_environment(*format, sandbox));
}

Result<int> sandbox_env(const Context& context, const RegisterOptions& options) {
  const Result<EnvironmentFormat> format = check_options(context, options);
  if (!format) {
    report(format.error().message);
    return kBadUsage;
  }
  const auto snapshot = EXEAT_TRY(load_config(context));
  const auto profile = EXEAT_TRY(
      snapshot->profile(options.profile.empty() ? config::kDefaultProfile : options.profile));
  json::object variables;
  for (const auto& [name, value] : profile->placeholders()) variables[name] = value;
  for (const std::string_view name : kTrustVariables) {
    variables[name] = ca_path_of(context, options);
  }
  return print(format_environment(*format, json::object{{"env", std::move(variables)}}));
}

Result<int> sandbox_list(const Context& context) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"id", "name", "state", "marks", "profile", "user", "kind", "source", "expires"});
  return print_list(context, EXEAT_TRY(call_api(context, "GET", "/v1/sandboxes")), kColumns);
}

Result<int> sandbox_revoke(const Context& context, const std::string& id_or_name) {
  const json::value sandbox = EXEAT_TRY(call_api(
      context, "POST", fmt::format("/v1/sandboxes/{}/revoke", percent_encode(id_or_name))));
  return print_outcome(
      context, sandbox,
      fmt::format("{} is {}.", text_at(sandbox, "name"), text_at(sandbox, "state")));
}

}  // namespace exeat::cli
