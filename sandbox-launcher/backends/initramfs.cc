#include "sandbox-launcher/backends/initramfs.h"

#include <sys/stat.h>

#include <array>

#include "base/file.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/host/embedded.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxModuleSize = size_t{16} * 1024 * 1024;

void append_aligned(std::string& archive, std::string_view bytes) {
  archive += bytes;
  archive.append((4 - (archive.size() % 4)) % 4, '\0');
}

// The "newc" format: see the kernel's driver-api/early-userspace/buffer-format.
void append_file(std::string& archive, const std::string& name, mode_t mode,
                 std::string_view data) {
  // Inode, mode, owner, group, links, time, size, two device numbers twice, name size, checksum.
  const std::array<size_t, 13> fields{0, mode, 0, 0, 1, 0, data.size(), 0, 0, 0, 0, name.size() + 1,
                                      0};
  archive += "070701";
  for (const size_t field : fields) archive += fmt::format("{:08x}", field);
  append_aligned(archive, name + '\0');
  append_aligned(archive, data);
}

}  // namespace

Result<std::string> make_initramfs(const Image& image) {
  std::string archive;
  append_file(archive, "init", S_IFREG | S_IRWXU, guest_agent());
  for (const std::string_view name : kKernelModules) {
    const std::string module = EXEAT_TRY(read_file(image.module(name), kMaxModuleSize));
    append_file(archive, fmt::format("{}.ko", name), S_IFREG | S_IRUSR, module);
  }
  append_file(archive, "TRAILER!!!", 0, "");
  return archive;
}

}  // namespace exeat::launcher
