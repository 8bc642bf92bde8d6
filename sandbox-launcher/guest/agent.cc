#include "sandbox-launcher/guest/agent.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/guest/files.h"

namespace exeat::launcher::guest {
namespace {

Result<UniqueFd> watch_child_exits() {
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return UniqueFd(EXEAT_TRY(checked(signalfd(-1, &signals, SFD_NONBLOCK), "watch for exits")));
}

// In a process of its own, because files block. It closes the rest, or they would stay open.
Result<> hand_over_to_files(UniqueFd& socket, ByteQueue& incoming, const Frame& first) {
  if (EXEAT_TRY(checked(fork(), "start a process for files")) == 0) {
    dup2(socket.get(), STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    Channel channel(UniqueFd(STDIN_FILENO), std::nullopt, std::move(incoming));
    _exit(serve_files(channel, first) ? 0 : 1);
  }
  socket.reset();
  incoming.clear();
  return {};
}

}  // namespace

Result<> Agent::serve(int lifeline) {
  child_exits_ = EXEAT_TRY(watch_child_exits());
  while (true) {
    Poller poller;
    watch(poller);
    poller.watch_readable(lifeline);
    poller.wait();
    if (poller.readable(lifeline)) return {};
    if (poller.readable(child_exits_.get())) reap_children();
    if (has_passed(next_look())) look_at_limits();
    for (Request& request : requests_) handle(request, poller);
    requests_.remove_if([](const Request& request) {
      return !request.channel && (!request.job || request.job->is_over());
    });
    if (!poller.readable(listener_.get())) continue;
    UniqueFd channel(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    const int on = 1;
    setsockopt(channel.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    requests_.emplace_back().channel = std::move(channel);
  }
}

void Agent::watch(Poller& poller) const {
  poller.watch_readable(listener_.get());
  poller.watch_readable(child_exits_.get());
  poller.wake_at(next_look());
  for (const Request& request : requests_) {
    poller.watch_readable(request.channel.get());
    if (!request.outgoing.empty()) poller.watch_writable(request.channel.get());
    if (request.job) request.job->watch(poller);
  }
}

void Agent::handle(Request& request, const Poller& poller) {
  bool is_open = !poller.readable(request.channel.get()) ||
                 receive_some(request.channel.get(), request.incoming);
  if (const Result<> obeyed = obey_frames(request); !obeyed) {
    put_frame(request.outgoing, FrameType::kFailed, obeyed.error().message);
    request.incoming.clear();
  }
  if (request.job) request.job->handle(poller);
  if (request.channel && !request.outgoing.empty()) {
    is_open = is_open && send_some(request.channel.get(), request.outgoing);
  }
  if (is_open) return;
  request.channel.reset();
  if (!request.job) return;
  request.job->kill_command();
  request.job->let_go();
}

Result<> Agent::obey_frames(Request& request) {
  while (const std::optional<Frame> frame = EXEAT_TRY(take_frame(request.incoming))) {
    EXEAT_TRY(request.job ? request.job->obey(*frame) : obey(request, *frame));
  }
  return {};
}

Result<> Agent::obey(Request& request, const Frame& frame) {
  if (frame.type <= FrameType::kApplySettings) {
    return EXEAT_TRY(request.settings.read(frame)) ? adopt_settings(request) : Result<>();
  }
  if (frame.type <= FrameType::kStart) {
    return EXEAT_TRY(request.command.read(frame)) ? start_command(request) : Result<>();
  }
  if (frame.type != FrameType::kKillAll) {
    return hand_over_to_files(request.channel, request.incoming, frame);
  }
  kill(-1, SIGKILL);
  put_frame(request.outgoing, FrameType::kDone);
  return {};
}

Result<> Agent::adopt_settings(Request& request) {
  const Settings settings = std::exchange(request.settings, {});
  // A clone's commands run on, though whoever started them is not at the other end.
  for (Request& other : requests_) {
    if (settings.hostname.empty() || &other == &request) continue;
    other.channel.reset();
    if (other.job) other.job->let_go();
  }
  EXEAT_TRY(apply(settings));
  put_frame(request.outgoing, FrameType::kDone);
  return {};
}

Result<> Agent::start_command(Request& request) {
  // What has happened until now is not this command's doing.
  if (has_passed(guard_.next_look(true))) look_at_limits();
  Child child = EXEAT_TRY(start_child(request.command, guard_));
  request.job.emplace(std::move(child), guard_.counts(), request.outgoing);
  put_frame(request.outgoing, FrameType::kStarted);
  return {};
}

void Agent::reap_children() {
  signalfd_siginfo notice{};
  if (read(child_exits_.get(), &notice, sizeof notice) < 0) return;
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    for (Request& request : requests_) {
      if (!request.job || !request.job->is_heard() || request.job->pid() != pid) continue;
      if (status != 0) look_at_limits();
      request.job->note_exit(WIFSIGNALED(status) ? kSignalStatusBase + WTERMSIG(status)
                                                 : WEXITSTATUS(status));
    }
  }
}

void Agent::look_at_limits() {
  const Guard::Counts& counts = guard_.look();
  for (Request& request : requests_) {
    if (request.job) request.job->note_limits(counts);
  }
}

std::optional<Instant> Agent::next_look() const {
  return guard_.next_look(std::ranges::any_of(
      requests_, [](const Request& request) { return request.job && request.job->is_heard(); }));
}

}  // namespace exeat::launcher::guest
