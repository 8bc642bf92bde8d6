#include "sandbox-launcher/guest/guard.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <vector>

#include "base/ascii.h"
#include "sandbox-launcher/channel/census.h"

namespace exeat::launcher::guest {
namespace {

// Places in kGuestLimits.
constexpr size_t kMemory = 0;
constexpr size_t kDisk = 1;
constexpr size_t kProcesses = 2;

constexpr Duration kInterval{100};
// Looking takes no more than this share of the time.
constexpr int kRestPerLook = 10;
// A file system refuses writes a little before it is empty.
constexpr uint64_t kDiskSlack = uint64_t{2} << 20U;
// One that could not fork may have ended, with its shell, by the time we look.
constexpr uint64_t kProcessSlack = 2;

// What root keeps where the agent is its keeper: enough to install packages.
constexpr std::array kKeptCapabilities{
    CAP_CHOWN,  CAP_DAC_OVERRIDE, CAP_FOWNER,           CAP_FSETID,     CAP_KILL,
    CAP_SETGID, CAP_SETUID,       CAP_NET_BIND_SERVICE, CAP_AUDIT_WRITE};

bool is_disk_full() {
  struct statvfs disk{};
  return statvfs("/", &disk) == 0 &&
         (disk.f_bavail * disk.f_bsize < kDiskSlack || (disk.f_files > 0 && disk.f_ffree == 0));
}

uint64_t disk_in_use() {
  struct statvfs disk{};
  return statvfs("/", &disk) == 0 ? (disk.f_blocks - disk.f_bfree) * disk.f_bsize : 0;
}

std::vector<pid_t> all_but_the_agent() {
  std::vector<pid_t> processes;
  std::error_code error;
  for (std::filesystem::directory_iterator each("/proc", error), end; !error && each != end;
       each.increment(error)) {
    const uint64_t pid = parse_decimal(each->path().filename().string()).value_or(0);
    if (pid > 1) processes.push_back(static_cast<pid_t>(pid));
  }
  return processes;
}

Result<> drop_capabilities() {
  for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    if (std::ranges::count(kKeptCapabilities, capability) > 0) continue;
    EXEAT_TRY(checked(prctl(PR_CAPBSET_DROP, capability), "drop a capability"));
  }
  return {};
}

}  // namespace

Result<> Guard::confine_self() const {
  if (group_) {
    const UniqueFd members(openat(group_.get(), "cgroup.procs", O_WRONLY));
    EXEAT_TRY(write_all(members.get(), std::to_string(getpid()), "the control group"));
  } else {
    const rlimit most{setup_.shape.processes, setup_.shape.processes};
    EXEAT_TRY(checked(setrlimit(RLIMIT_NPROC, &most), "limit processes"));
    // If the host runs out of memory, these go first.
    EXEAT_TRY(write_setting("/proc/self/oom_score_adj", "1000"));
  }
  if (setup_.isolation != Isolation::kVm) return drop_capabilities();
  setpriority(PRIO_PROCESS, 0, 0);
  return {};
}

const Guard::Counts& Guard::look() {
  const Instant began = Instant::clock::now();
  if (is_disk_full()) ++counts_[kDisk];
  if (setup_.isolation == Isolation::kVm) {
    counts_[kMemory] = number_after("oom_kill", proc_text("/proc/vmstat"));
    counts_[kProcesses] = number_after("max", group_text("pids.events"));
  } else {
    look_at_processes();
  }
  const Instant now = Instant::clock::now();
  next_look_ = now + std::clamp<Instant::duration>((now - began) * kRestPerLook, kInterval,
                                                   kInterval * kRestPerLook);
  return counts_;
}

void Guard::look_at_processes() {
  const uint64_t memory = setup_.shape.memory;
  uint64_t threads = 0;
  bool is_over = false;
  if (setup_.isolation == Isolation::kGvisor) {
    threads = number_after("", group_text("pids.current"));
    // It counts the files of a tmpfs as anonymous memory.
    is_over =
        number_after("AnonPages:", proc_text("/proc/meminfo")) * 1024 > memory + disk_in_use();
  } else {
    const std::vector<pid_t> processes = all_but_the_agent();
    const Census census = Census::of(processes);
    threads = census.threads + 1;
    is_over = census.resident_bytes > memory && proportional_bytes(processes) > memory;
  }
  if (threads + kProcessSlack >= setup_.shape.processes) ++counts_[kProcesses];
  const pid_t largest = is_over ? Census::of(all_but_the_agent()).largest : 0;
  if (largest > 0 && kill(largest, SIGKILL) == 0) ++counts_[kMemory];
}

std::optional<Instant> Guard::next_look(bool has_commands) const {
  siginfo_t unused{};
  const bool is_alone = setup_.isolation == Isolation::kVm ||
                        waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0;
  return has_commands || !is_alone ? std::optional(next_look_) : std::nullopt;
}

std::string Guard::group_text(const char* name) const {
  const UniqueFd file(openat(group_.get(), name, O_RDONLY | O_CLOEXEC));
  const Result<std::string> text = read_all(file.get(), name, kChunkSize);
  return text ? *text : "";
}

}  // namespace exeat::launcher::guest
