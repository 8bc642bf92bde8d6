// `exeat mcp`. The model's loop and its keys stay outside the sandbox.

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "base/diagnostics.h"
#include "cli/launch/commands.h"
#include "cli/launch/launch.h"
#include "cli/launch/live_sandbox.h"
#include "cli/launch/transfer.h"
#include "cli/mcp/server.h"
#include "cli/output.h"
#include "sandbox-launcher/host/process.h"

namespace exeat::cli {
namespace {

constexpr size_t kMaxLineBytes = size_t{64} << 20U;

// Standard input may be a file, which an event loop cannot watch, so a thread reads it. It ends
// with the input, a signal, or `stop`.
void read_lines(int signals, int stop, gateway::EventLoop& loop, McpServer& server) {
  std::string unread;
  std::array<char, 65536> block{};
  std::array<pollfd, 3> watched{{{STDIN_FILENO, POLLIN}, {signals, POLLIN}, {stop, POLLIN}}};
  while (unread.size() <= kMaxLineBytes) {
    if (poll(watched.data(), watched.size(), -1) < 0) continue;
    if (watched[1].revents != 0 || watched[2].revents != 0) {
      return loop.post([&loop] { loop.stop(); });
    }
    const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
    size_t searched = unread.size();
    unread.append(count > 0 ? std::string_view(block.data(), count) : "\n");
    for (size_t end = unread.find('\n', searched); end != std::string::npos;
         end = unread.find('\n', searched)) {
      loop.post([&server, line = unread.substr(0, end)] { server.take(line); });
      unread.erase(0, end + 1);
      searched = 0;
    }
    if (count > 0) continue;
    loop.post([&server] { server.finish(); });
    watched[0].fd = -1;
  }
  report(fmt::format("a message is over the limit of {} MiB", kMaxLineBytes >> 20U));
  loop.post([&loop] { loop.stop(); });
}

Result<> converse(const Context& context, const LiveSandbox& sandbox, const std::string& timeout) {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&ending, signal);
  pthread_sigmask(SIG_BLOCK, &ending, nullptr);
  static_cast<void>(signal(SIGPIPE, SIG_IGN));
  const UniqueFd signals(signalfd(-1, &ending, SFD_CLOEXEC));
  launcher::Pipe stop = EXEAT_TRY(launcher::Pipe::open());

  gateway::EventLoop loop;
  admin::Self self =
      admin::Self::of(context.home, context.config_was_named ? context.config_file : "");
  McpServer server(loop, std::move(self), sandbox.id, timeout,
                   [&loop](const json::object& message) {
                     if (!print_json(message)) loop.stop();
                   });
  const std::jthread reader(read_lines, signals.get(), stop.reader.get(), std::ref(loop),
                            std::ref(server));
  loop.run();
  stop.writer.reset();
  return {};
}

}  // namespace

Result<int> serve_mcp(const Context& context, const McpOptions& options) {
  fill_closed_streams();
  const bool is_own = options.sandbox.empty();
  const std::string asked = options.launch.settings.at("timeout");
  if (!asked.empty()) EXEAT_TRY(config::SandboxSettings::from({{"timeout", asked}}));
  LiveSandbox sandbox = EXEAT_TRY(is_own ? launch(context, options.launch, false)
                                         : LiveSandbox::reach(context, options.sandbox));
  // A model waits for each call, so none may take for ever.
  const std::string usual =
      format_duration(sandbox.settings.timeout.value_or(std::chrono::minutes(10)));
  report(fmt::format("serving the sandbox {} over MCP", sandbox.name));
  EXEAT_TRY(converse(context, sandbox, asked.empty() ? usual : asked));
  if (!is_own) return kSuccess;
  const Result<json::array> changes = sandbox.end({.reason = "removed"});
  sandbox.supervisor.leave();
  if (!changes) return changes.error();
  return has_losses(*changes) ? kFailure : kSuccess;
}

}  // namespace exeat::cli
