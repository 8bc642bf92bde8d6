#include "vault/command.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <optional>

#include "base/file.h"
#include "base/home.h"
#include "base/pinned.h"
#include "base/text.h"
#include "vault/broker/recipe.h"

namespace exeat::vault {
namespace {

constexpr int kPollMs = 5;

bool has_terminal() { return static_cast<bool>(UniqueFd(open("/dev/tty", O_RDONLY | O_CLOEXEC))); }

// A process that is killed and reaped if it is still running when this object goes.
class Child : Pinned {
 public:
  explicit Child(bool may_prompt) : own_group_(!may_prompt || !has_terminal()) {
    posix_spawn_file_actions_init(&files_);
    posix_spawnattr_init(&attributes_);
  }

  ~Child() {
    posix_spawn_file_actions_destroy(&files_);
    posix_spawnattr_destroy(&attributes_);
    if (pid_ <= 0) return;
    kill(own_group_ ? -pid_ : pid_, SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  // Returns 0 or an error number.
  int start(Command& command, int output) {
    if (!give_only(command.input, command.max_output > 0 ? output : -1) || !reset_signals()) {
      return ENOMEM;
    }
    std::vector<char*> argv;
    argv.reserve(command.words.size() + 1);
    for (std::string& word : command.words) argv.push_back(word.data());
    argv.push_back(nullptr);
    std::vector<char*> variables;
    if (command.environment) {
      for (Secret& each : *command.environment) {
        variables.push_back(each.reveal_for_writing().data());
      }
    }
    variables.push_back(nullptr);
    return posix_spawnp(&pid_, argv[0], &files_, &attributes_, argv.data(),
                        command.environment ? variables.data() : environ);
  }

  // The wait status, once it has ended.
  std::optional<int> ended() {
    int status = W_EXITCODE(EXIT_FAILURE, 0);  // Stands if the real one cannot be had.
    if (waitpid(pid_, &status, WNOHANG) == 0) return std::nullopt;
    pid_ = 0;
    return status;
  }

 private:
  // Our standard input may be carrying a secret's value, and its standard error may echo the key.
  bool give_only(int input, int output) {
    const auto give = [this](int fd, int stream, int mode) {
      return (fd >= 0
                  ? posix_spawn_file_actions_adddup2(&files_, fd, stream)
                  : posix_spawn_file_actions_addopen(&files_, stream, "/dev/null", mode, 0)) == 0;
    };
    return give(output, STDOUT_FILENO, O_WRONLY) && give(input, STDIN_FILENO, O_RDONLY) &&
           give(-1, STDERR_FILENO, O_WRONLY) &&
           posix_spawn_file_actions_addclosefrom_np(&files_, STDERR_FILENO + 1) == 0;
  }

  bool reset_signals() {
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    const int flags =
        POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | (own_group_ ? POSIX_SPAWN_SETPGROUP : 0);
    return posix_spawnattr_setsigdefault(&attributes_, &all) == 0 &&
           posix_spawnattr_setsigmask(&attributes_, &none) == 0 &&
           posix_spawnattr_setflags(&attributes_, static_cast<int16_t>(flags)) == 0;
  }

  posix_spawn_file_actions_t files_{};
  posix_spawnattr_t attributes_{};
  // A group of its own lets us end its children too, but would stop it from prompting.
  bool own_group_;
  pid_t pid_ = 0;
};

// Collects what comes through a pipe that does not block.
class Output {
 public:
  Output(UniqueFd pipe, size_t limit) : pipe_(std::move(pipe)), bytes_(Secret::zeroed(limit + 1)) {}

  void wait() const {
    pollfd readable{.fd = pipe_.get(), .events = POLLIN};  // Once closed, this only pauses.
    poll(&readable, 1, kPollMs);
  }

  void drain() {
    while (pipe_ && !too_long()) {
      const std::span<char> room = bytes_.reveal_for_writing().subspan(size_);
      const ssize_t count = read(pipe_.get(), room.data(), room.size());
      if (count < 0) return;
      if (count == 0) pipe_.reset();
      size_ += count;
    }
  }

  bool too_long() const { return size_ == bytes_.size(); }
  Secret text() const { return Secret(bytes_.reveal().substr(0, size_)); }

 private:
  UniqueFd pipe_;
  Secret bytes_;
  size_t size_ = 0;
};

// Waits for the exit and not for the end of the pipe, which an agent that it started may hold open.
Result<Secret> collect(Child& child, Output& output, std::string_view name,
                       const Command& command) {
  const Instant deadline = std::chrono::steady_clock::now() + command.timeout;
  std::optional<int> status;
  while (!status) {
    if (std::chrono::steady_clock::now() > deadline) {
      return fail("{} did not finish within {}; run it by hand to see what it waits for", name,
                  format_duration(command.timeout));
    }
    if (command.stopping.stop_requested()) return fail("the gateway is shutting down");
    output.wait();
    status = child.ended();
    output.drain();
    if (output.too_long()) {
      return fail("{} printed over {} bytes; make it print only the key", name, command.max_output);
    }
  }
  if (WIFSIGNALED(*status)) {
    return fail("{} was ended by signal {}; run it by hand to see why", name, WTERMSIG(*status));
  }
  if (WEXITSTATUS(*status) != 0) {
    return fail("{} exited with status {}; run it by hand to see why", name, WEXITSTATUS(*status));
  }
  return output.text();
}

}  // namespace

Result<Secret> run(Command command) {
  if (command.words.empty()) {
    return fail("{} is empty; name a program that prints the key", command.setting);
  }
  const std::string name = fmt::format("{} '{}'", command.role, printable(command.words.front()));
  const auto cannot_run = [&](int error) {
    return fail("cannot run {}: {}; check {}", name, errno_text(error), command.setting);
  };

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return cannot_run(errno);
  Output output{UniqueFd(ends[0]), command.max_output};
  UniqueFd write_end(ends[1]);
  if (fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0) return cannot_run(errno);

  Child child(command.may_prompt);
  if (const int error = child.start(command, write_end.get()); error != 0) return cannot_run(error);
  write_end.reset();
  return collect(child, output, name, command);
}

std::vector<Secret> environment_with(
    const std::vector<std::pair<std::string, std::string_view>>& first) {
  std::vector<Secret> environment;
  const auto add = [&environment](std::string_view name, std::string_view value) {
    environment.push_back(Secret::join({name, "=", value, std::string_view("\0", 1)}));
  };
  for (const auto& [name, value] : first) add(name, value);
  for (const std::string_view name : kCommandVariables) {
    const std::optional<std::string> value = environment_variable(std::string(name));
    if (value &&
        std::ranges::none_of(first, [name](const auto& each) { return each.first == name; })) {
      add(name, *value);
    }
  }
  return environment;
}

}  // namespace exeat::vault
