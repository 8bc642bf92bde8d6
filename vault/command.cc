#include "vault/command.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include "base/file.h"
#include "base/home.h"
#include "base/pinned.h"
#include "base/spawn.h"
#include "base/text.h"
#include "vault/broker/recipe.h"

namespace exeat::vault {
namespace {

constexpr int kPollMs = 5;

bool has_terminal() { return static_cast<bool>(UniqueFd(open("/dev/tty", O_RDONLY | O_CLOEXEC))); }

// A process that is killed and reaped if it is still running when this object goes.
class Child : Pinned {
 public:
  Child(pid_t pid, bool has_own_group) : pid_(pid), has_own_group_(has_own_group) {}
  ~Child() {
    if (pid_ == 0) return;
    Spawner::current().kill(pid_, has_own_group_);
    Spawner::current().reap(pid_);
  }

  // The wait status, once it has ended.
  std::optional<int> ended() {
    const std::optional<int> status = Spawner::current().reap_if_ended(pid_);
    if (status) pid_ = 0;
    return status;
  }

 private:
  pid_t pid_;
  bool has_own_group_;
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

  // A group of its own lets us end its children too, but would stop it from prompting.
  const bool has_own_group = !command.may_prompt || !has_terminal();
  // Our standard input may be carrying a secret's value, and its standard error may echo the key.
  const Result<pid_t, std::errc> started = Spawner::current().start(
      {command.words.front(),
       command.words,
       std::move(command.environment),
       {command.input, command.max_output > 0 ? write_end.get() : -1, -1},
       has_own_group ? Spawning::Company::kOwnGroup : Spawning::Company::kOurs});
  if (!started) return cannot_run(static_cast<int>(started.error()));
  Child child(*started, has_own_group);
  write_end.reset();
  return collect(child, output, name, command);
}

std::vector<Secret> environment_with(
    const std::vector<std::pair<std::string, std::string_view>>& first) {
  std::vector<Secret> environment;
  const auto add = [&environment](std::string_view name, std::string_view value) {
    environment.push_back(Secret::join({name, "=", value}));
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
