// Loaded into every program under gVisor. Debian 12's refuses AT_NO_AUTOMOUNT, which ls and stat
// pass, and has no automounts to ask it for.

#include <linux/fcntl.h>
#include <sys/syscall.h>

extern "C" long syscall(long number, ...);

extern "C" int statx(int folder, const char* path, int flags, unsigned mask, void* status) {
  return static_cast<int>(syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, status));
}

extern "C" int fstatat(int folder, const char* path, void* status, int flags) {
  return static_cast<int>(syscall(SYS_newfstatat, folder, path, status, flags & ~AT_NO_AUTOMOUNT));
}
