#include "sandbox-launcher/guest/child.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "sandbox-launcher/guest/system.h"
#include "sandbox-launcher/host/exec.h"

namespace exeat::launcher::guest {
namespace {

// The command's ends: standard input, output and error.
using Streams = std::array<UniqueFd, 3>;

Result<> open_pipe(UniqueFd& reader, UniqueFd& writer) {
  std::array<int, 2> ends{};
  EXEAT_TRY(checked(pipe(ends.data()), "make a pipe"));
  reader = UniqueFd(ends[0]);
  writer = UniqueFd(ends[1]);
  return {};
}

Result<> open_terminal(WindowSize size, Child& child, Streams& streams) {
  int master = -1;
  int device = -1;
  EXEAT_TRY(checked(openpty(&master, &device, nullptr, nullptr, nullptr), "open a terminal"));
  resize_terminal(master, size);
  child.input = UniqueFd(master);
  child.output = UniqueFd(dup(master));
  streams = {UniqueFd(device), UniqueFd(dup(device)), UniqueFd(dup(device))};
  return {};
}

Result<> open_streams(const Command& command, Child& child, Streams& streams) {
  if (command.terminal) {
    EXEAT_TRY(open_terminal(*command.terminal, child, streams));
  } else {
    EXEAT_TRY(open_pipe(streams[STDIN_FILENO], child.input));
    EXEAT_TRY(open_pipe(child.output, streams[STDOUT_FILENO]));
  }
  if (!command.errors_on_terminal) EXEAT_TRY(open_pipe(child.errors, streams[STDERR_FILENO]));
  for (const int fd : {child.input.get(), child.output.get(), child.errors.get()}) {
    fcntl(fd, F_SETFL, O_NONBLOCK);
  }
  return {};
}

void leave_the_agent(const Streams& streams) {
  setsid();
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) dup2(streams[fd].get(), fd);
  closefrom(STDERR_FILENO + 1);
  if (isatty(STDIN_FILENO) != 0) ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  reset_signals();
}

[[noreturn]] void give_up(std::string_view why, int status) {
  fmt::print(stderr, "exeat: {}\n", why);
  _exit(status);
}

[[noreturn]] void become(Command command) {
  std::vector<char*> variables = pointers_to(command.environment);
  environ = variables.data();  // Here, so that the program is looked for in the command's PATH.
  const std::vector<char*> arguments = pointers_to(command.arguments);
  const Result<int> entered = checked(chdir(command.folder.c_str()),
                                      fmt::format("enter {} in the sandbox", command.folder));
  if (!entered) give_up(entered.error().message, kCannotRun);
  execvp(arguments[0], arguments.data());
  const int reason = errno;
  give_up(fmt::format("cannot run {} in the sandbox: {}", arguments[0], errno_text(reason)),
          reason == ENOENT ? kNotFound : kCannotRun);
}

}  // namespace

Result<Child> start_child(const Command& command, const Guard& guard) {
  if (command.arguments.empty()) return fail("the command is empty");
  Child child;
  Streams streams;
  EXEAT_TRY(open_streams(command, child, streams));
  child.pid = EXEAT_TRY(checked(fork(), "start the command"));
  if (child.pid == 0) {
    const Result<> confined = guard.confine_self();
    leave_the_agent(streams);
    if (!confined) give_up(confined.error().message, kCannotRun);
    become(command);
  }
  return child;
}

void resize_terminal(int terminal, WindowSize size) {
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ioctl(terminal, TIOCSWINSZ, &window);
}

}  // namespace exeat::launcher::guest
