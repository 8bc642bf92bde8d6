#pragma once

#include <sys/types.h>

#include <csignal>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"

// Other programs. None inherits a variable or a descriptor that it is not given.
namespace exeat::launcher {

constexpr std::string_view kSystemPath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// Looks in kSystemPath, not in the caller's PATH. `package` is the Debian package that has it.
Result<std::string> find_program(std::string_view name, std::string_view package);

// A file with no name, to be read from its start.
Result<UniqueFd> memory_file(std::string_view bytes);

struct Pipe {
  UniqueFd reader;
  UniqueFd writer;

  static Result<Pipe> open();
};

struct Program {
  // The first is its path.
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  // Become its descriptors 0, 1, 2 and so on.
  std::vector<int> descriptors;
  // What its whole process group gets if this process dies, even by SIGKILL.
  int orphan_signal = SIGKILL;
  // How many of our processors it may run on; 0 for all.
  uint64_t cpus = 0;
};

// A program, in a session of its own, with all that it starts. They never outlive this object.
class Process {
 public:
  static Result<Process> start(Program program);
  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Blocks until the program ends; true if it exited with 0. At most one call.
  bool wait();
  bool is_running() const;
  pid_t pid() const { return pid_; }

 private:
  Process(pid_t pid, UniqueFd lifeline) : pid_(pid), lifeline_(std::move(lifeline)) {}

  pid_t pid_;
  UniqueFd lifeline_;
};

// A program that runs beside us to its end.
class Helper {
 public:
  // `more` become its descriptors from 3 on.
  static Result<Helper> start(Program program, std::string_view input = {},
                              const std::vector<int>& more = {});
  // What it wrote. If it failed, the error is the first line of that. At most one call.
  Result<std::string> finish();

 private:
  Helper(std::string name, UniqueFd output, Process process)
      : name_(std::move(name)), output_(std::move(output)), process_(std::move(process)) {}

  std::string name_;
  UniqueFd output_;
  Process process_;
};

Result<std::string> run_to_end(Program program, std::string_view input = {},
                               const std::vector<int>& more = {});

// NAME=value for each of these that this process has.
std::vector<std::string> own_variables(std::initializer_list<const char*> names);

// After a fork: makes these our descriptors 0, 1, 2 and so on, and closes all others.
bool arrange_descriptors(std::vector<int> descriptors);

}  // namespace exeat::launcher
