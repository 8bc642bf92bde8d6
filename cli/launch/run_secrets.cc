#include "cli/launch/run_secrets.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/home.h"
#include "base/json.h"
#include "config/presets.h"
#include "inspect/secret_set.h"

namespace exeat::cli {
namespace {

bool is_variable_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) &&
         std::ranges::all_of(text, [](char c) { return is_alnum(c) || c == '_'; });
}

Result<> add_option(std::vector<RunSecret>& secrets, std::string_view option) {
  const bool names_hosts = option.find('@') != std::string_view::npos;
  const std::string_view variable = trim(take_until(option, '@'));
  // Not quoted, as what stands here by mistake is most likely the secret itself.
  if (!is_variable_name(variable)) {
    return fail(
        "--secret takes the name of a variable, not its value; export the variable and "
        "type, for example: --secret API_KEY@api.example.com");
  }
  if (!names_hosts) EXEAT_TRY(config::preset_of_variable(variable));
  if (names_hosts && option.find_first_not_of(", \t\r\n") == std::string_view::npos) {
    return fail(
        "--secret must say where the secret may go; add the host, for example: "
        "--secret API_KEY@api.example.com");
  }
  auto secret = std::ranges::find(secrets, variable, &RunSecret::variable);
  if (secret != secrets.end() && secret->hosts.empty() == names_hosts) {
    return fail(
        "--secret {} is given both with and without a host; to go beyond its preset, keep the one "
        "without, and add --allow RULE",
        variable);
  }
  if (secret == secrets.end()) secret = secrets.insert(secret, {.variable = std::string(variable)});
  while (!option.empty()) {
    const std::string host = to_lower(trim(take_until(option, ',')));
    if (!host.empty() && std::ranges::count(secret->hosts, host) == 0) {
      secret->hosts.push_back(host);
    }
  }
  return {};
}

// Wipes the variable where it lies, since /proc shows that memory whatever unsetenv does.
void erase_variable(const std::string& name) {
  char** kept = environ;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(name + '=')) {
      wipe({*entry, std::strlen(*entry)});
    } else {
      *kept++ = *entry;
    }
  }
  *kept = nullptr;
}

Result<Secret> take_variable(const std::string& name) {
  const Secret stored = Secret::take(environment_variable(name).value_or(""));
  Secret value(without_line_end(stored.reveal()));
  if (value.empty()) return fail("--secret {0} has no value; export the variable {0} first", name);
  erase_variable(name);
  return value;
}

Result<Secret> value_in(const json::value& given, const std::string& name) {
  Secret value = Secret::take(from_base64(view_at(given, name)).value_or(""));
  if (value.empty()) return fail("--secret {} has no value; give it one", name);
  return value;
}

Result<> check_exposure(const RunSecret& secret, const std::vector<std::string>& labels) {
  const auto holds_it = [&](const std::string& label) {
    return label.find(secret.value.reveal()) != std::string::npos;
  };
  if (secret.value.size() < inspect::kMinSecretBytes) {
    report(
        fmt::format("warning: {} is under {} bytes, too short to be blocked or masked in traffic",
                    secret.variable, inspect::kMinSecretBytes));
  } else if (std::ranges::any_of(labels, holds_it)) {
    return fail("a label holds the value of {}, and labels go into the log; leave it out",
                secret.variable);
  }
  return {};
}

}  // namespace

Result<std::vector<RunSecret>> take_secrets(const std::vector<std::string>& options,
                                            const std::vector<std::string>& labels,
                                            bool from_stdin) {
  constexpr size_t kMaxInputBytes = size_t{64} << 20U;
  const Secret input = Secret::take(
      from_stdin ? EXEAT_TRY(read_all(STDIN_FILENO, "standard input", kMaxInputBytes)) : "");
  const json::value given = parse_secret_json(input.reveal());
  std::vector<RunSecret> secrets;
  for (const std::string& option : options) EXEAT_TRY(add_option(secrets, option));
  for (RunSecret& secret : secrets) {
    secret.value =
        EXEAT_TRY(from_stdin ? value_in(given, secret.variable) : take_variable(secret.variable));
    EXEAT_TRY(check_exposure(secret, labels));
  }
  return secrets;
}

}  // namespace exeat::cli
