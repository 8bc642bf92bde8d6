#include "sandbox-launcher/host/host_cpu.h"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <thread>

#include "base/ascii.h"
#include "base/clock.h"
#include "base/file.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxCpuinfoSize = size_t{16} * 1024 * 1024;

#ifdef __x86_64__
struct Reading {
  uint64_t ticks = 0;
  Instant time;
};

// Reads both clocks at one moment: of several tries, the one that was least interrupted.
Reading read_clocks() {
  constexpr int kTries = 8;
  Reading best;
  uint64_t shortest = UINT64_MAX;
  for (int i = 0; i < kTries; ++i) {
    const uint64_t before = __builtin_ia32_rdtsc();
    const Instant time = Instant::clock::now();
    const uint64_t taken = __builtin_ia32_rdtsc() - before;
    if (taken >= shortest) continue;
    shortest = taken;
    best = {.ticks = before, .time = time};
  }
  return best;
}
#endif

}  // namespace

bool lists_virtualization(std::string_view cpuinfo) {
  while (!cpuinfo.empty()) {
    std::string_view line = take_until(cpuinfo, '\n');
    if (trim(take_until(line, ':')) != "flags") continue;
    while (!line.empty()) {
      const std::string_view flag = take_until(line, ' ');
      if (flag == "vmx" || flag == "svm") return true;
    }
  }
  return false;
}

Result<> check_kvm() {
  // The device can be there, and open, on a machine that has no way to run a guest.
  if (!lists_virtualization(EXEAT_TRY(read_file("/proc/cpuinfo", kMaxCpuinfoSize)))) {
    return fail("the CPU has no vmx or svm flag; turn on virtualization, nested if this is a VM");
  }
  if (access(kKvmDevice, R_OK | W_OK) != 0) {
    return fail("cannot use {}: {}; load the kvm module and join the group kvm", kKvmDevice,
                errno_text(errno));
  }
  return {};
}

Result<uint64_t> measure_tsc_khz() {
#ifdef __x86_64__
  const Reading first = read_clocks();
  std::this_thread::sleep_for(Duration(10));
  const Reading last = read_clocks();
  const std::chrono::duration<double, std::milli> elapsed = last.time - first.time;
  return static_cast<uint64_t>(static_cast<double>(last.ticks - first.ticks) / elapsed.count());
#else
  return fail("microVMs need an x86-64 host; elsewhere use exeat sandbox register");
#endif
}

std::string cpu_model() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::string model;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    if (line.starts_with("model") || line.starts_with("flags")) model += line;
  }
  return model;
}

}  // namespace exeat::launcher
