#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <exception>

#include "base/diagnostics.h"
#include "cli/command_line.h"
#include "gateway/traffic/process.h"

namespace {

// Nearly every command has keys in memory at some point.
void forbid_core_files_and_debuggers() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  prctl(PR_SET_DUMPABLE, 0);
}

[[noreturn]] void say_why_and_die() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    exeat::die("out of memory; give exeat more, or lower limits.buffer");
  } catch (const std::exception& error) {
    exeat::die(error.what());
  }
  exeat::die("stopped by an internal error");
}

}  // namespace

int main(int argc, char** argv) {
  forbid_core_files_and_debuggers();
  std::set_terminate(say_why_and_die);
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // A log at its size limit is a failed write.
  if (argc > 0 && *argv == exeat::gateway::kTrafficProcessName) {
    return exeat::gateway::run_traffic_process();
  }
  return exeat::cli::run_command_line(argc, argv);
}
