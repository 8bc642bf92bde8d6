#include "sandbox-launcher/command/relay.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "base/byte_queue.h"
#include "base/diagnostics.h"
#include "base/file.h"
#include "base/pinned.h"
#include "base/result.h"
#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/channel/poller.h"
#include "sandbox-launcher/command/insistence.h"
#include "sandbox-launcher/command/session.h"
#include "sandbox-launcher/command/signals.h"
#include "sandbox-launcher/command/terminal.h"

namespace exeat::launcher {
namespace {

int descriptor_of(Session::Stream stream) {
  return stream == Session::Stream::kOutput ? STDOUT_FILENO : STDERR_FILENO;
}

Outcome failure(const Error& error) {
  return {.reason = "failed", .explanations = {error.message}};
}

Outcome::Stream sum_up(const Session::Tally& tally) {
  return {tally.bytes, tally.digest.digest().hex()};
}

class Relay : Pinned {
 public:
  Relay(SupervisorLink& supervisor, UniqueFd channel, const RawTerminal& terminal, Session session,
        const CommandLimits& limits)
      : supervisor_(supervisor),
        channel_(std::move(channel)),
        terminal_(terminal),
        session_(std::move(session)),
        limits_(limits) {}

  Outcome run() {
    std::optional<Outcome> outcome;
    while (!outcome) {
      const Result<> turned = turn();
      outcome = turned ? ending() : failure(turned.error());
    }
    if (const std::string_view limit = session_.limit(); !limit.empty()) {
      if (outcome->status != 0) outcome->reason = limit;
      outcome->explanations.push_back(
          fmt::format("the sandbox met its limit on {0}; raise --{0} to give it more", limit));
    }
    outcome->has_lied = has_lied_;
    outcome->output = sum_up(session_.tally(Session::Stream::kOutput));
    outcome->errors = sum_up(session_.tally(Session::Stream::kErrors));
    return *outcome;
  }

 private:
  std::optional<Outcome> ending() {
    const std::optional<int> status = session_.exit_status();
    if (status && !was_killed_with_sandbox(*status)) return Outcome{.status = status};
    if (session_.has_overflowed()) {
      return Outcome{
          .reason = "output",
          .explanations = {fmt::format("the command met its limit on output, {} bytes, so it was "
                                       "ended; raise --output to let it write more",
                                       *limits_.output)}};
    }
    if (has_passed(insistence_.deadline())) {
      return Outcome{.status = kSignalStatusBase + insistence_.signal(),
                     .explanations = {"the command did not stop, so it was ended"}};
    }
    if (has_passed(deadline_)) {
      return Outcome{
          .reason = "timeout",
          .explanations = {fmt::format(
              "the command timed out after {}, so it was ended; raise --timeout to give it longer",
              format_duration(*limits_.timeout))}};
    }
    if (supervisor_.stopped()) return failure(*supervisor_.stopped());
    if (!session_.has_started() && has_passed(start_by_)) return failure(stalled(limits_.patience));
    return std::nullopt;
  }

  // A removal kills every process. The supervisor says why first, but that may be unread yet.
  bool was_killed_with_sandbox(int status) {
    if (status != kSignalStatusBase + SIGKILL) return false;
    Poller poller;
    poller.watch_readable(supervisor_.fd());
    poller.wake_at(Instant::clock::now());
    poller.wait();
    if (poller.readable(supervisor_.fd())) supervisor_.listen();
    return supervisor_.stopped().has_value();
  }

  Result<> turn() {
    Poller poller;
    watch(poller);
    poller.wait();
    if (poller.readable(supervisor_.fd())) supervisor_.listen();
    for (const std::string& notice : supervisor_.take_notices()) announce(notice);
    if (poller.readable(signals_.fd())) forward_signals();
    if (poller.readable(STDIN_FILENO)) read_input();
    EXEAT_TRY(write_output(poller));
    return talk_to_agent(poller);
  }

  void watch(Poller& poller) {
    poller.watch_readable(supervisor_.fd());
    poller.watch_readable(signals_.fd());
    poller.wake_at(insistence_.deadline());
    poller.wake_at(deadline_);
    if (!session_.has_started()) poller.wake_at(start_by_);
    if (supervisor_.stopped()) poller.wake_at(Instant::clock::now());
    // A terminal is always read, or a guest that takes no input could disable the escape key.
    if (input_open_ && (session_.input_room() > 0 || terminal_.active())) {
      poller.watch_readable(STDIN_FILENO);
    }
    if (const auto output = session_.output()) poller.watch_writable(descriptor_of(output->stream));
    if (!session_.to_agent().empty()) poller.watch_writable(channel_.get());
    if (session_.wants_bytes()) poller.watch_readable(channel_.get());
  }

  void announce(const std::string& notice) const {
    const Impatience impatience;
    report(notice);
    if (terminal_.active() && isatty(STDERR_FILENO) != 0) {
      static_cast<void>(std::fputc('\r', stderr));
    }
  }

  void forward_signals() {
    while (const std::optional<int> signal = signals_.take()) {
      if (*signal != SIGWINCH) {
        session_.send_signal(*signal);
        insistence_.note_signal(*signal, Instant::clock::now());
      } else if (const std::optional<WindowSize> size = terminal_.size()) {
        session_.resize(*size);
      }
    }
  }

  void read_input() {
    std::array<char, kChunkSize> chunk;
    const size_t room = session_.input_room();
    if (room == 0 && !terminal_.active()) return;
    const Impatience impatience;
    const ssize_t count = read(STDIN_FILENO, chunk.data(), room > 0 ? room : chunk.size());
    if (count > 0) {
      const std::string_view bytes(chunk.data(), count);
      if (terminal_.active()) insistence_.note_keys(bytes, Instant::clock::now());
      if (room > 0) session_.send_input(bytes);
    } else if (count == 0 || !can_retry()) {
      input_open_ = false;
      session_.end_input();
    }
  }

  Result<> write_output(const Poller& poller) {
    const std::optional<Session::Output> output = session_.output();
    if (!output || !poller.writable(descriptor_of(output->stream))) return {};
    const Impatience impatience;
    const ssize_t count =
        write(descriptor_of(output->stream), output->bytes.data(), output->bytes.size());
    if (count >= 0) {
      session_.consume_output(count);
    } else if (errno == EPIPE || errno == EIO) {  // The reader, or the terminal, has gone.
      session_.close_output();
    } else if (!can_retry()) {
      return fail("cannot write the command's output: {}; check where it goes", errno_text(errno));
    }
    return {};
  }

  Result<> talk_to_agent(const Poller& poller) {
    // A channel that is broken shows when it is read, after all that came through it.
    ByteQueue& outgoing = session_.to_agent();
    if (!outgoing.empty() && !send_some(channel_.get(), outgoing)) outgoing.clear();
    EXEAT_TRY(advance());
    if (!session_.wants_bytes() || !poller.readable(channel_.get())) return {};
    if (receive_some(channel_.get(), session_.from_agent())) return advance();
    // If the guest has stopped, its supervisor knows better why.
    static_cast<void>(supervisor_.describe());
    return supervisor_.stopped().value_or(
        fail("the sandbox cut the command's channel; check whether the command shut it down"));
  }

  Result<> advance() {
    const Result<> advanced = session_.advance();
    has_lied_ = !advanced;
    return advanced ? advanced : broke_the_rules(advanced.error());
  }

  SupervisorLink& supervisor_;
  UniqueFd channel_;
  Signals signals_;
  const RawTerminal& terminal_;
  Session session_;
  CommandLimits limits_;
  std::optional<Instant> deadline_ = after(limits_.timeout);
  std::optional<Instant> start_by_ = after(limits_.patience);
  Insistence insistence_;
  bool input_open_ = true;
  bool has_lied_ = false;
};

}  // namespace

Outcome relay_command(SupervisorLink& supervisor, UniqueFd channel, Command command,
                      const CommandLimits& limits) {
  const RawTerminal terminal;
  command.terminal = terminal.size();
  command.errors_on_terminal = terminal.active() && isatty(STDERR_FILENO) != 0;
  return Relay(supervisor, std::move(channel), terminal,
               Session(command, limits.output.value_or(UINT64_MAX)), limits)
      .run();
}

}  // namespace exeat::launcher
