#include <thread>

#include "base/diagnostics.h"
#include "cli/commands.h"
#include "cli/on_demand_gateway.h"
#include "cli/output.h"
#include "cli/redirect_catcher.h"

namespace exeat::cli {
namespace {

constexpr Duration kPollInterval{100};
constexpr std::chrono::minutes kLongestWait{30};

// On standard error, since standard output is for the outcome.
void show_the_way(const json::value& progress) {
  const std::string code = text_at(progress, "code");
  report(code.empty()
             ? "to sign in, open this address in a browser:"
             : fmt::format("to sign in, open this address on any device, and enter {}:", code));
  report(text_at(progress, "url"));
  if (code.empty()) {
    report("if the browser is on another machine, paste the address where it ends up");
  }
}

}  // namespace

Result<int> login(const Context& context, const LoginOptions& options) {
  admin::Client gateway = EXEAT_TRY(connect_or_start_gateway(context));
  RedirectCatcher catcher;
  const std::string offered = EXEAT_TRY(catcher.listen_anywhere());
  const json::object request{{"credential", options.credential},
                             {"user", options.user},
                             {"device", options.by_device},
                             {"redirect_url", offered}};
  json::value progress = EXEAT_TRY(gateway.call("POST", "/v1/login", request));
  const std::optional<Url> redirect = Url::parse(view_at(progress, "redirect_url"));
  if (redirect && redirect->to_string() != offered) EXEAT_TRY(catcher.listen_for(*redirect));

  bool awaits_browser = redirect.has_value();
  const auto take = [&](std::string_view query) {
    const bool is_taken =
        gateway.call("POST", "/v1/login/answer", json::object{{"query", query}}).ok();
    awaits_browser = awaits_browser && !is_taken;
    return is_taken;
  };
  const Instant deadline = Instant::clock::now() + kLongestWait;
  for (bool is_shown = false; !flag_at(progress, "done");) {
    if (!view_at(progress, "url").empty() && !std::exchange(is_shown, true)) show_the_way(progress);
    if (Instant::clock::now() > deadline) {
      return fail("nobody signed in within 30 minutes; try again");
    }
    if (awaits_browser) {
      catcher.serve(kPollInterval, take);
    } else {
      std::this_thread::sleep_for(kPollInterval);
    }
    progress = EXEAT_TRY(gateway.call("GET", "/v1/login"));
  }
  const json::value user = options.user.empty() ? json::value() : json::value(options.user);
  return print_outcome(context, json::object{{"credential", options.credential}, {"user", user}},
                       fmt::format("Signed in to {}{}.", options.credential,
                                   options.user.empty() ? "" : " for " + options.user));
}

}  // namespace exeat::cli
