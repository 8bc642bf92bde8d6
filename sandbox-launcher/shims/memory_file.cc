// Loaded into QEMU, so that it takes the guest's memory from a descriptor. Before 8.2 it opens even
// a privately mapped file for writing, which would let one monitor poison every later clone.

#include <sys/syscall.h>

#include <string_view>

// Not from the C library's headers, which would rename or inline what is defined here.
extern "C" long syscall(long number, ...);

namespace {

// As in backends/qemu.cc.
constexpr int kMemoryDescriptor = 7;
constexpr int kWorkingFolder = -100;

}  // namespace

extern "C" int open64(const char* path, int flags, unsigned mode) {
  if (std::string_view(path) == "/memory") return kMemoryDescriptor;
  return static_cast<int>(syscall(SYS_openat, kWorkingFolder, path, flags, mode));
}

// NOLINTNEXTLINE(readability-identifier-naming): what a fortified program calls.
extern "C" int __open64_2(const char* path, int flags) { return open64(path, flags, 0); }
