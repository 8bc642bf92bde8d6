#include "sandbox-launcher/host/process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/ascii.h"
#include "base/home.h"
#include "sandbox-launcher/host/exec.h"

namespace exeat::launcher {
namespace {

constexpr int kCannotRun = 127;
constexpr size_t kMaxProgramOutput = size_t{1024} * 1024;

Error out_of_resources(std::string_view action) {
  return fail("cannot {}: {}; check the limits on memory, processes and open files", action,
              errno_text(errno));
}

// Has the kernel signal our process group when the pipe's other end closes. Unlike the parent-death
// signal this survives fork and setuid, so no moment of a program's start-up is left uncovered.
bool arm_lifeline(int reader, int signal) {
  return fcntl(reader, F_SETOWN, -getpid()) == 0 && fcntl(reader, F_SETSIG, signal) == 0 &&
         fcntl(reader, F_SETFL, O_ASYNC) == 0;
}

// From a place that differs between programs, so that sandboxes spread over the processors.
bool keep_to_processors(uint64_t count) {
  cpu_set_t allowed{};
  cpu_set_t chosen{};
  if (count == 0) return true;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return false;
  std::vector<int> all;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) all.push_back(cpu);
  }
  const uint64_t first = std::hash<std::string>()(std::to_string(getpid())) % all.size();
  for (uint64_t i = first; i < first + count; ++i) CPU_SET(all[i % all.size()], &chosen);
  return sched_setaffinity(0, sizeof chosen, &chosen) == 0;
}

[[noreturn]] void become(Program& program, int lifeline) {
  reset_signals();
  program.descriptors.push_back(lifeline);
  if (setsid() >= 0 && arm_lifeline(lifeline, program.orphan_signal) &&
      arrange_descriptors(program.descriptors) && keep_to_processors(program.cpus) &&
      chdir("/") == 0) {
    execve(program.arguments[0].c_str(), pointers_to(program.arguments).data(),
           pointers_to(program.environment).data());
  }
  std::perror(program.arguments[0].c_str());
  _exit(kCannotRun);
}

// `which` is as for waitpid. False when there is no such child.
bool reap(pid_t which, int* status) {
  while (waitpid(which, status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace

Result<std::string> find_program(std::string_view name, std::string_view package) {
  for (std::string_view folders = kSystemPath; !folders.empty();) {
    std::string path = fmt::format("{}/{}", take_until(folders, ':'), name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return fail("{} is not installed; install the package {}", name, package);
}

Result<UniqueFd> memory_file(std::string_view bytes) {
  UniqueFd file(memfd_create("exeat", MFD_CLOEXEC));
  if (!file) return out_of_resources("make a file in memory");
  EXEAT_TRY(write_all(file.get(), bytes, "a file in memory"));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

Result<Pipe> Pipe::open() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return out_of_resources("make a pipe");
  return Pipe{.reader = UniqueFd(ends[0]), .writer = UniqueFd(ends[1])};
}

Result<Process> Process::start(Program program) {
  Pipe lifeline = EXEAT_TRY(Pipe::open());
  // Children could not be waited for if our own parent had this ignored.
  static_cast<void>(signal(SIGCHLD, SIG_DFL));
  // The program's orphans come to us, so that the destructor can wait for them.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t pid = fork();
  if (pid < 0) return out_of_resources("start " + program.arguments[0]);
  if (pid == 0) become(program, lifeline.reader.get());
  return Process(pid, std::move(lifeline.writer));
}

Process::Process(Process&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), lifeline_(std::move(other.lifeline_)) {}

Process::~Process() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);  // It may not lead its group yet.
  kill(-pid_, SIGKILL);
  reap(pid_, nullptr);
  while (reap(-pid_, nullptr)) {
  }
}

bool Process::is_running() const {
  siginfo_t ended{};
  return waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
}

bool Process::wait() {
  int status = 0;
  return reap(std::exchange(pid_, 0), &status) && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

Result<Helper> Helper::start(Program program, std::string_view input,
                             const std::vector<int>& more) {
  std::string name = program.arguments[0];
  const UniqueFd source = EXEAT_TRY(memory_file(input));
  UniqueFd sink = EXEAT_TRY(memory_file(""));
  program.descriptors = {source.get(), sink.get(), sink.get()};
  program.descriptors.insert(program.descriptors.end(), more.begin(), more.end());
  Process process = EXEAT_TRY(Process::start(std::move(program)));
  return Helper(std::move(name), std::move(sink), std::move(process));
}

Result<std::string> Helper::finish() {
  const bool succeeded = process_.wait();
  lseek(output_.get(), 0, SEEK_SET);
  std::string output = EXEAT_TRY(read_all(output_.get(), name_, kMaxProgramOutput));
  if (succeeded) return output;
  std::string_view lines = trim(output);
  return fail("{} failed: {}", name_, take_until(lines, '\n'));
}

Result<std::string> run_to_end(Program program, std::string_view input,
                               const std::vector<int>& more) {
  return EXEAT_TRY(Helper::start(std::move(program), input, more)).finish();
}

std::vector<std::string> own_variables(std::initializer_list<const char*> names) {
  std::vector<std::string> variables;
  for (const char* const name : names) {
    if (const auto value = environment_variable(name)) {
      variables.push_back(fmt::format("{}={}", name, *value));
    }
  }
  return variables;
}

bool arrange_descriptors(std::vector<int> descriptors) {
  const int count = static_cast<int>(descriptors.size());
  // Out of the way first, as one may stand where another belongs.
  for (int& fd : descriptors) fd = fcntl(fd, F_DUPFD, count);
  for (int place = 0; place < count; ++place) {
    if (dup2(descriptors[place], place) < 0) return false;
  }
  closefrom(count);
  return true;
}

}  // namespace exeat::launcher
