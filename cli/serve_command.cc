#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>

#include "admin/outpost/outpost.h"
#include "admin/server.h"
#include "base/diagnostics.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/prompt.h"
#include "gateway/confine/confine.h"
#include "gateway/gateway.h"
#include "gateway/net/tuning.h"

namespace exeat::cli {
namespace {

using gateway::Gateway;

// Long enough that a script's next `exeat run` finds the gateway still there.
constexpr std::chrono::seconds kIdleLifetime{5};
constexpr Duration kNoticeInAFleet{3000};

// SIGHUP reloads. SIGTERM and SIGINT drain, and a second one cuts the drain short.
class Signals : Pinned {
 public:
  // Comes before any thread is started, so that all inherit the mask.
  static UniqueFd intercept() {
    sigset_t handled;
    sigemptyset(&handled);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&handled, signal);
    pthread_sigmask(SIG_BLOCK, &handled, nullptr);
    return UniqueFd(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
  }

  Signals(gateway::EventLoop& loop, int fd, std::function<void()> reload,
          std::function<void()> stop)
      : watch_(loop, fd, [fd, reload = std::move(reload), stop = std::move(stop)] {
          signalfd_siginfo signal{};
          if (read(fd, &signal, sizeof signal) != sizeof signal) return;
          signal.ssi_signo == SIGHUP ? reload() : stop();
        }) {
    watch_.want_read(true);
  }

 private:
  gateway::Watch watch_;
};

class IdleExit : Pinned {
 public:
  IdleExit(gateway::EventLoop& loop, std::function<bool()> is_busy, std::function<void()> stop)
      : is_busy_(std::move(is_busy)), stop_(std::move(stop)), timer_(loop, [this] { check(); }) {
    check();
  }

 private:
  void check() {
    const Instant now = Instant::clock::now();
    if (is_busy_()) busy_at_ = now;
    if (now - busy_at_ >= kIdleLifetime) return stop_();
    timer_.start(Duration(250));
  }

  std::function<bool()> is_busy_;
  std::function<void()> stop_;
  gateway::Timer timer_;
  Instant busy_at_ = Instant::clock::now();
};

void reload_on_signal(Gateway& gateway) {
  const Result<> reloaded = gateway.reload("SIGHUP");
  report(reloaded ? fmt::format("revision {} is live", gateway.config().revision)
                  : "the running config stays: " + reloaded.error().message);
}

void stop_on_signal(Gateway& gateway) {
  if (gateway.is_draining()) return gateway.drain(Duration(0));
  const config::Timeouts& timeouts = gateway.config().timeouts;
  const bool has_peers = gateway.follower() != nullptr && gateway.follower()->others() > 0;
  gateway.give_notice(timeouts.notice.value_or(has_peers ? kNoticeInAFleet : Duration()),
                      timeouts.drain);
}

// Closing standard error is what tells `exeat run` that the start is over.
Result<> detach(const Home& home) {
  const UniqueFd log(
      open(home.gateway_log().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log || setsid() < 0 || chdir("/") != 0 || dup2(log.get(), STDERR_FILENO) < 0) {
    return fail("cannot detach, writing to {}: {}", home.gateway_log(), errno_text(errno));
  }
  return {};
}

// Absent when another gateway will do.
Result<std::optional<gateway::HomeLock>> take_over(const Context& context, bool on_demand) {
  Context any_config = context;
  any_config.config_was_named = false;
  while (true) {
    Access access = EXEAT_TRY(gain_access(any_config, IfDraining::kWait));
    if (!access.gateway || on_demand) return std::move(access.lock);
    EXEAT_TRY(access.gateway->call("POST", "/v1/gateway/give-way"));
  }
}

Result<int> serve_as_outpost(const Context& context, gateway::HomeLock lock, int signal_fd,
                             bool on_demand) {
  gateway::EventLoop loop;
  const auto config = EXEAT_TRY(load_config(context));
  const auto outpost = EXEAT_TRY(admin::Outpost::open(loop, std::move(lock), config, on_demand));
  gateway::wipe_environment();
  const auto stop = [&loop] { loop.stop(); };
  const auto reload = [&outpost] {
    const Result<> reloaded = outpost->reload();
    report(reloaded ? "the config is live"
                    : "the running config stays: " + reloaded.error().message);
  };
  const Signals signals(loop, signal_fd, reload, stop);
  std::optional<IdleExit> idle_exit;
  if (on_demand) {
    idle_exit.emplace(loop, [&outpost] { return outpost->is_busy(); }, stop);
    EXEAT_TRY(detach(context.home));
  } else {
    report("ready");
  }
  loop.run();
  return kSuccess;
}

}  // namespace

Result<int> serve(const Context& context, const ServeOptions& options) {
  gateway::tune_process();
  EXEAT_TRY(require_home(context));
  std::optional<gateway::HomeLock> lock = EXEAT_TRY(take_over(context, options.on_demand));
  if (!lock) return kSuccess;
  EXEAT_TRY(link_config(context));

  const UniqueFd signal_fd = Signals::intercept();
  if (!signal_fd) return fail("cannot watch for signals: {}; raise ulimit -n", errno_text(errno));
  if (EXEAT_TRY(is_a_launchers(context))) {
    return serve_as_outpost(context, std::move(*lock), signal_fd.get(), options.on_demand);
  }
  gateway::EventLoop loop;
  const auto role = options.on_demand ? Gateway::Role::kOnDemand : Gateway::Role::kServer;
  const auto gateway =
      EXEAT_TRY(Gateway::open(loop, role, std::move(*lock), context.config_file, read_passphrase));
  admin::Self self = admin::Self::of(context.home, context.config_file);
  gateway::wipe_environment();
  const auto server = EXEAT_TRY(admin::Server::open(loop, *gateway, std::move(self)));
  const Signals signals(
      loop, signal_fd.get(), [&] { reload_on_signal(*gateway); },
      [&] { stop_on_signal(*gateway); });

  std::optional<IdleExit> idle_exit;
  if (options.on_demand) {
    idle_exit.emplace(
        loop, [&] { return server->has_callers() || gateway->sandboxes().any_launched(); },
        [&] { gateway->drain(Duration(0)); });
    EXEAT_TRY(detach(context.home));
  } else {
    for (const config::Listener& listener : gateway->config().listeners) {
      report(fmt::format("listening on {}", listener.address.to_string()));
    }
    for (const config::Service& service : gateway->config().services) {
      const bool is_api = service.mode == config::Service::Mode::kApi;
      report(fmt::format("{} on {}://{}", is_api ? "API and console" : "metrics",
                         is_api ? "https" : "http", service.address.to_string()));
    }
    report("ready");
  }
  loop.run();
  return kSuccess;
}

}  // namespace exeat::cli
