#include "sandbox-launcher/guest/root.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>

#include "sandbox-launcher/channel/layout.h"

namespace exeat::launcher::guest {
namespace {

struct Mount {
  std::string type;
  std::string folder;
  std::string options;
  std::string source = "none";
  unsigned long flags = 0;
};

struct Link {
  const char* name;
  const char* target;
};

constexpr auto kDeviceLinks = std::to_array<Link>({
    {.name = "/dev/fd", .target = "/proc/self/fd"},
    {.name = "/dev/stdin", .target = "/proc/self/fd/0"},
    {.name = "/dev/stdout", .target = "/proc/self/fd/1"},
    {.name = "/dev/stderr", .target = "/proc/self/fd/2"},
});

Result<> add(const Mount& entry) {
  EXEAT_TRY(make_folders(entry.folder));
  EXEAT_TRY(checked(mount(entry.source.c_str(), entry.folder.c_str(), entry.type.c_str(),
                          entry.flags, entry.options.c_str()),
                    "mount " + entry.folder));
  return {};
}

Result<> add(std::initializer_list<Mount> entries) {
  for (const Mount& entry : entries) EXEAT_TRY(add(entry));
  return {};
}

// gVisor takes no MS_REC.
Mount bind(const std::string& from, const std::string& to, unsigned long flags = 0) {
  return {.folder = to, .source = from, .flags = MS_BIND | flags};
}

Mount disk_in_memory(const Shape& shape, std::string_view more_options = {}) {
  return {"tmpfs", "/changes", fmt::format("mode=755,size={}{}", shape.disk, more_options)};
}

// The new root is at /root until change_root().
Result<> add_overlay(std::string_view lower, std::string_view more_options) {
  for (const char* const folder : {"/changes/upper", "/changes/work"}) {
    EXEAT_TRY(make_folders(folder));
  }
  return add(Mount{"overlay", "/root",
                   fmt::format("lowerdir={},upperdir=/changes/upper,workdir=/changes/work{}", lower,
                               more_options)});
}

// Here it counts against the disk's size.
Result<> add_shared_memory() {
  EXEAT_TRY(make_folders("/changes/shm"));
  chmod("/changes/shm", ACCESSPERMS | S_ISVTX);
  return add(bind("/changes/shm", "/root/dev/shm"));
}

Result<> change_root(bool can_move) {
  const std::string_view action = "make the image the root";
  EXEAT_TRY(checked(chdir("/root"), action));
  if (can_move) EXEAT_TRY(checked(mount(".", "/", nullptr, MS_MOVE, nullptr), action));
  EXEAT_TRY(checked(chroot("."), action));
  return {};
}

Result<> add_device_links() {
  for (const Link& link : kDeviceLinks) {
    unlink(link.name);
    EXEAT_TRY(checked(symlink(link.target, link.name), fmt::format("make {}", link.name)));
  }
  return {};
}

Result<UniqueFd> make_group(const std::string& folder, const Shape& shape) {
  EXEAT_TRY(make_folders(folder));
  EXEAT_TRY(write_setting(folder + "/pids.max", std::to_string(shape.processes)));
  return UniqueFd(EXEAT_TRY(checked(open(folder.c_str(), O_RDONLY | O_CLOEXEC), "open " + folder)));
}

Result<> load_module(std::string_view name) {
  const std::string path = fmt::format("/{}.ko", name);
  const UniqueFd file(EXEAT_TRY(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), "open " + path)));
  EXEAT_TRY(checked(syscall(SYS_finit_module, file.get(), "", 0), "load " + path));
  return {};
}

Result<UniqueFd> enter_in_vm(const Shape& shape) {
  for (const std::string_view name : kKernelModules) EXEAT_TRY(load_module(name));
  EXEAT_TRY(add({{"devtmpfs", "/dev"},
                 {"erofs", "/image", "", "/dev/vda", MS_RDONLY},
                 {"ext4", "/changes", "noinit_itable", "/dev/vdb", MS_NOATIME}}));
  EXEAT_TRY(add_overlay("/image", ",redirect_dir=on"));
  EXEAT_TRY(change_root(true));
  EXEAT_TRY(add({{"proc", "/proc"},
                 {"sysfs", "/sys"},
                 // Else each command waits for an RCU grace period to enter its group.
                 {"cgroup2", "/sys/fs/cgroup", "favordynmods"},
                 {"devtmpfs", "/dev"},
                 {"devpts", "/dev/pts", "gid=5,mode=620"},
                 {"tmpfs", "/dev/shm"}}));
  EXEAT_TRY(add_device_links());
  EXEAT_TRY(write_setting("/sys/fs/cgroup/cgroup.subtree_control", "+pids"));
  return make_group("/sys/fs/cgroup/commands", shape);
}

Result<UniqueFd> enter_in_gvisor(const Shape& shape) {
  EXEAT_TRY(add({disk_in_memory(shape), {"cgroup", "/groups", "pids"}}));
  UniqueFd group = EXEAT_TRY(make_group("/groups/commands", shape));
  EXEAT_TRY(add_overlay("/image", ""));
  EXEAT_TRY(add({{"proc", "/root/proc"},
                 {"sysfs", "/root/sys"},
                 bind("/dev", "/root/dev"),
                 bind("/dev/pts", "/root/dev/pts")}));
  EXEAT_TRY(add_shared_memory());
  EXEAT_TRY(change_root(false));
  return group;
}

// Bubblewrap has left us no rights. In namespaces of our own we are root, over those alone.
Result<UniqueFd> enter_in_process(const Shape& shape) {
  const std::string user = fmt::format("0 {} 1", geteuid());
  const std::string group = fmt::format("0 {} 1", getegid());
  EXEAT_TRY(checked(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWUTS), "make a user namespace"));
  EXEAT_TRY(write_setting("/proc/self/setgroups", "deny"));
  EXEAT_TRY(write_setting("/proc/self/uid_map", user));
  EXEAT_TRY(write_setting("/proc/self/gid_map", group));
  // As many as a virtual machine's disk has. Each takes memory of the host's kernel.
  constexpr uint64_t kBytesPerFile = 8192;
  EXEAT_TRY(add(disk_in_memory(shape, fmt::format(",nr_inodes={}", shape.disk / kBytesPerFile))));
  EXEAT_TRY(add_overlay("/image", ",userxattr"));
  EXEAT_TRY(add({bind("/proc", "/root/proc", MS_REC), bind("/dev", "/root/dev", MS_REC)}));
  EXEAT_TRY(add_shared_memory());
  EXEAT_TRY(change_root(true));
  return UniqueFd();
}

}  // namespace

Result<UniqueFd> enter_image(const Setup& setup) {
  umask(S_IWGRP | S_IWOTH);
  if (setup.isolation == Isolation::kVm) return enter_in_vm(setup.shape);
  return setup.isolation == Isolation::kGvisor ? enter_in_gvisor(setup.shape)
                                               : enter_in_process(setup.shape);
}

}  // namespace exeat::launcher::guest
