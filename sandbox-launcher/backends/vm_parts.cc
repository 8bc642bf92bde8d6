#include "sandbox-launcher/backends/vm_parts.h"

#include <fmt/ranges.h>

#include "sandbox-launcher/backends/initramfs.h"
#include "sandbox-launcher/host/host_cpu.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {

Result<UniqueFd> make_disk(const Blueprint& blueprint, const std::string& from) {
  UniqueFd disk = EXEAT_TRY(scratch_file(blueprint.scratch_folder));
  if (!from.empty()) {
    const UniqueFd saved = EXEAT_TRY(open_to_read(from + kSavedDisk));
    EXEAT_TRY(copy_sparse(saved.get(), disk.get()));
    return disk;
  }
  EXEAT_TRY(set_size(disk.get(), blueprint.shape.disk));
  const std::string mkfs = EXEAT_TRY(find_program("mke2fs", "e2fsprogs"));
  // It never outlives its guest's kernel, so it needs no journal and no spare superblocks.
  const std::string features =
      "none,extent,flex_bg,uninit_bg,dir_index,dir_nlink,filetype,ext_attr,large_file,huge_file,"
      "sparse_super,sparse_super2";
  EXEAT_TRY(
      run_to_end({{mkfs, "-q", "-F", "-b", "4096", "-i", "8192", "-I", "256", "-m", "0", "-O",
                   features, "-E", "lazy_itable_init=1,nodiscard,num_backup_sb=0", "/dev/fd/3"}},
                 {}, {disk.get()}));
  return disk;
}

Result<UniqueFd> initramfs_for(const Image& boot, const Backend::Start& start) {
  if (!start.from.empty()) return memory_file("");
  return memory_file(EXEAT_TRY(make_initramfs(boot)));
}

Confinement confinement_of(const Backend& backend, const Image& boot, const Backend::Start& start,
                           int initramfs) {
  Confinement confinement{.files = {{backend.blueprint().image.root(), "/root.erofs"}},
                          .device = backend.traits().accelerator == "kvm" ? kKvmDevice : "",
                          .hidden_folder = backend.blueprint().hidden_folder};
  if (start.from.empty()) {
    confinement.files.push_back({boot.kernel(), "/vmlinux"});
    confinement.copies.push_back({initramfs, "/initramfs"});
  }
  return confinement;
}

std::string kernel_options(const Shape& shape) {
  return fmt::format(
      "console=ttyS0 quiet loglevel=1 panic=-1 reboot=t tsc=reliable no_timer_check "
      "cryptomgr.notests random.trust_cpu=on {}",
      fmt::join(shape.variables("vm"), " "));
}

}  // namespace exeat::launcher
