// The ways into the control API: tokens, the console, and the descriptions.

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>
#include <string>
#include <string_view>

#include "admin/description.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "cli/access.h"
#include "cli/on_demand_gateway.h"
#include "cli/output.h"
#include "cli/upkeep/commands.h"
#include "config/embedded_files.h"

namespace exeat::cli {
namespace {

// Whether or not it works, the link is printed.
void open_in_browser(std::string url) {
  const std::optional<std::string> chosen = environment_variable("BROWSER");
  if (!chosen && !environment_variable("DISPLAY") && !environment_variable("WAYLAND_DISPLAY")) {
    return;
  }
  std::string program = chosen.value_or("xdg-open");
  const std::array<char*, 3> arguments{program.data(), url.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  // So that Ctrl-C here does not end the browser.
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSID);
  const int error =
      posix_spawnp(nullptr, program.c_str(), &actions, &settings, arguments.data(), environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    report(fmt::format("cannot run {}: {}; open the link yourself", program, errno_text(error)));
  }
}

}  // namespace

Result<int> token_create(const Context& context, const TokenOptions& options) {
  json::object request{{"name", as_text(options.name)}, {"role", options.role}};
  if (!options.ttl.empty()) request["ttl"] = as_text(options.ttl);
  const json::value token = EXEAT_TRY(call_api(context, "POST", "/v1/tokens", request));
  return print_outcome(context, token, view_at(token, "token"));
}

Result<int> token_list(const Context& context) {
  constexpr auto kColumns =
      std::to_array<std::string_view>({"name", "role", "created", "expires", "actor"});
  return print_list(context, EXEAT_TRY(call_api(context, "GET", "/v1/tokens")), kColumns);
}

Result<int> token_remove(const Context& context, const std::string& name) {
  const json::value token =
      EXEAT_TRY(call_api(context, "DELETE", "/v1/tokens/" + percent_encode(name)));
  return print_outcome(context, token, fmt::format("The token {} is removed.", name));
}

// The gateway closes the console when this connection ends, however this process does.
Result<int> console(const Context& context, const ConsoleOptions& options) {
  admin::Client gateway = EXEAT_TRY(connect_or_start_gateway(context));
  const json::value opened =
      EXEAT_TRY(gateway.call("POST", "/v1/console", json::object{{"port", options.port}}));
  const std::string url = text_at(opened, "url");
  EXEAT_TRY(print_outcome(context, json::object{{"url", url}}, url));
  report(
      "the console is open at that link until Ctrl-C; whoever has the link can approve and allow");
  if (!options.opens_no_browser) open_in_browser(text_at(opened, "one_time_url"));
  pollfd ending{.fd = gateway.fd(), .events = POLLIN};
  while (poll(&ending, 1, -1) < 0) {
  }
  return fail("the gateway has stopped, and the console with it; run `exeat console` again");
}

Result<int> print_schema(const Context& /*context*/, const std::string& which) {
  return print(which == "api" ? admin::description_text() : config::schema_files().front().text);
}

}  // namespace exeat::cli
