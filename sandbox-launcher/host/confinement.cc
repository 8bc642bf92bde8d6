#include "sandbox-launcher/host/confinement.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <initializer_list>

#include "base/ascii.h"
#include "sandbox-launcher/host/process.h"

namespace exeat::launcher {
namespace {

using Arguments = std::vector<std::string>;

void add(Arguments& arguments, std::initializer_list<std::string> more) {
  arguments.insert(arguments.end(), more);
}

bool has_capability(unsigned capability) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
}

bool maps_nobody(const char* path) {
  std::ifstream ranges(path);
  uint64_t first = 0;
  uint64_t outside = 0;
  uint64_t count = 0;
  while (ranges >> first >> outside >> count) {
    if (first <= kNobody && kNobody < first + count) return true;
  }
  return false;
}

void add_files(Arguments& line, const Confinement& confinement) {
  add(line, {"--ro-bind", "/usr", "/usr", "--dev", "/dev"});
  for (const char* const folder : {"/bin", "/sbin", "/lib", "/lib64"}) {
    add(line, {"--ro-bind-try", folder, folder});
  }
  if (confinement.hidden_folder.starts_with("/usr/")) {
    add(line, {"--tmpfs", confinement.hidden_folder});
  }
  for (const Confinement::File& file : confinement.files) {
    add(line, {"--ro-bind", file.on_host, file.inside});
  }
  for (const Confinement::Copy& copy : confinement.copies) {
    add(line, {"--perms", "0555", "--file", std::to_string(copy.descriptor), copy.inside});
  }
  if (!confinement.device.empty()) {
    add(line, {"--dev-bind", confinement.device, confinement.device});
  }
  line.insert(line.end(), confinement.options.begin(), confinement.options.end());
  for (std::string_view value : confinement.variables) {
    const std::string name(take_until(value, '='));
    add(line, {"--setenv", name, std::string(value)});
  }
  add(line, {"--remount-ro", "/", "--remount-ro", "/dev", "--chdir", "/"});
}

// A device such as /dev/kvm is open to the members of its group.
std::string groups_option(const std::string& device) {
  struct stat status{};
  if (device.empty() || stat(device.c_str(), &status) != 0 || status.st_gid == 0) {
    return "--clear-groups";
  }
  return fmt::format("--groups={}", status.st_gid);
}

// Root stays root until the files are in place, as they may lie in a folder that only it can enter.
Result<> add_change_of_user(Arguments& line, const Confinement& confinement) {
  const bool changes_user = can_become_nobody();
  const std::string nobody = std::to_string(kNobody);
  const std::string own = confinement.is_namespace_root ? "0" : nobody;
  if (changes_user) {
    add(line, {"--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"});
  } else {
    add(line, {"--unshare-user", "--uid", own, "--gid", own});
  }
  const std::string unshare = EXEAT_TRY(find_program("unshare", "util-linux"));
  if (confinement.is_namespace_root) {
    // Bubblewrap covers parts of its /proc, and a user namespace could then mount no other.
    add(line,
        {"--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_SETFCAP", "--", unshare, "--mount-proc"});
  }
  add(line, {"--"});
  if (changes_user) {
    const std::string setpriv = EXEAT_TRY(find_program("setpriv", "util-linux"));
    add(line, {setpriv, "--reuid", nobody, "--regid", nobody, groups_option(confinement.device),
               "--inh-caps=-all", "--"});
  }
  // It leaves every capability behind, and can undo no mount that was made before.
  if (confinement.is_namespace_root) add(line, {unshare, "--map-root-user", "--mount", "--"});
  return {};
}

}  // namespace

Result<Arguments> confine(const Confinement& confinement, const Arguments& command) {
  Arguments line;
  line.push_back(EXEAT_TRY(find_program("bwrap", "bubblewrap")));
  add(line, {"--die-with-parent", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
             "--unshare-cgroup-try", "--cap-drop", "ALL"});
  if (!confinement.shares_network) add(line, {"--unshare-net"});
  add_files(line, confinement);
  EXEAT_TRY(add_change_of_user(line, confinement));
  line.insert(line.end(), command.begin(), command.end());
  return line;
}

bool can_become_nobody() {
  return geteuid() == 0 && has_capability(CAP_SYS_ADMIN) && maps_nobody("/proc/self/uid_map") &&
         maps_nobody("/proc/self/gid_map");
}

}  // namespace exeat::launcher
