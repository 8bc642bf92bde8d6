#include "sandbox-launcher/backends/qemu.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ascii.h"
#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/backends/qmp.h"
#include "sandbox-launcher/backends/vm_parts.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/host/embedded.h"
#include "sandbox-launcher/host/host_cpu.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

// QEMU gets, from descriptor 3 on: the tap, the control socket, the disk, the initramfs, the memory
// and the shim that makes it use that.
constexpr int kInitramfsDescriptor = 6;
constexpr int kShimDescriptor = 8;

constexpr std::string_view kOptions =
    "-machine microvm,memory-backend=ram -object {memory},id=ram,size={bytes} -m {bytes}B -accel "
    "{accelerator} -cpu {cpu} -smp {cpus} "
    "-nodefaults -no-user-config -no-reboot -display none -serial stdio "
    "-sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny "
    "-chardev socket,id=control,fd=4 -mon control,mode=control -global "
    "virtio-mmio.force-legacy=false "
    "-drive id=root,file=/root.erofs,format=raw,if=none,readonly=on,file.locking=off -device "
    "virtio-blk-device,drive=root "
    "-add-fd fd=5,set=1 -drive "
    "id=disk,file=/dev/fdset/"
    "1,format=raw,if=none,auto-read-only=off,file.locking=off,cache=unsafe,werror=report -device "
    "virtio-blk-device,drive=disk "
    "-netdev tap,id=cable,fd=3 -device virtio-net-device,netdev=cable,mac={mac} {begin}";

class QemuGuest final : public Guest {
 public:
  struct Parts {
    UniqueFd control;
    UniqueFd disk;
    // Only a template's, which QEMU writes through to.
    UniqueFd memory;
    std::string scratch_folder;
  };

  QemuGuest(Process process, Parts parts)
      : parts_(std::move(parts)), qmp_(std::move(parts_.control)), process_(std::move(process)) {}

  Result<> pause() override {
    EXEAT_TRY(qmp_.execute("stop"));
    return {};
  }

  Result<> resume() override {
    state_.reset();
    EXEAT_TRY(qmp_.execute("cont"));
    return {};
  }

  // All is copied, so that this monitor keeps no hold on what others will start from.
  Result<> save(const std::string& folder) override {
    if (!state_) {
      UniqueFd state = EXEAT_TRY(scratch_file(parts_.scratch_folder));
      EXEAT_TRY(qmp_.migrate_to(state.get(), static_cast<bool>(parts_.memory)));
      state_ = std::move(state);
    }
    EXEAT_TRY(save_sparse(state_.get(), folder + kSavedState));
    if (parts_.memory) EXEAT_TRY(save_sparse(parts_.memory.get(), folder + kSavedMemory));
    return save_sparse(parts_.disk.get(), folder + kSavedDisk);
  }

  Result<> restore(const std::string& folder) {
    const UniqueFd state = EXEAT_TRY(open_to_read(folder + kSavedState));
    EXEAT_TRY(qmp_.migrate_from(state.get(), path_exists(folder + kSavedMemory)));
    return resume();
  }

 private:
  Parts parts_;
  // QEMU gives it only once for each pause.
  UniqueFd state_;
  Qmp qmp_;
  Process process_;
};

class Qemu final : public Backend {
 public:
  Qemu(Traits traits, Blueprint blueprint, Image boot)
      : Backend(std::move(traits), std::move(blueprint)), boot_(std::move(boot)) {}

  Result<std::unique_ptr<Guest>> start(const Start& start) const override {
    auto [ours, theirs] = EXEAT_TRY(JsonLine::socket_pair());
    QemuGuest::Parts parts{.control = std::move(ours),
                           .scratch_folder = blueprint().scratch_folder};
    parts.disk = EXEAT_TRY(make_disk(blueprint(), start.from));
    UniqueFd memory = EXEAT_TRY(memory_for(start));
    Process process = EXEAT_TRY(run(start, std::move(theirs), parts.disk, memory));
    if (start.is_template) parts.memory = std::move(memory);
    auto guest = std::make_unique<QemuGuest>(std::move(process), std::move(parts));
    if (!start.from.empty()) EXEAT_TRY(guest->restore(start.from));
    return guest;
  }

 private:
  // None where the guest's memory is anonymous.
  Result<UniqueFd> memory_for(const Start& start) const {
    if (start.is_template) return scratch_file(blueprint().scratch_folder);
    if (start.from.empty() || !path_exists(start.from + kSavedMemory)) return UniqueFd();
    return open_to_read(start.from + kSavedMemory);
  }

  Result<Process> run(const Start& start, UniqueFd control, const UniqueFd& disk,
                      const UniqueFd& memory) const {
    const UniqueFd tap = EXEAT_TRY(Network::open_tap());
    const UniqueFd initramfs = EXEAT_TRY(initramfs_for(boot_, start));
    // A pipe with no writer: the console has no input.
    const UniqueFd no_input = EXEAT_TRY(Pipe::open()).reader;
    Program program{.descriptors = {no_input.get(), start.console, start.console, tap.get(),
                                    control.get(), disk.get(), initramfs.get()}};
    Confinement confinement = confinement_of(*this, boot_, start, kInitramfsDescriptor);
    const UniqueFd shim = EXEAT_TRY(memory_file(memory_shim()));
    if (memory) {
      program.descriptors.insert(program.descriptors.end(), {memory.get(), shim.get()});
      confinement.copies.push_back({kShimDescriptor, "/shim.so"});
      confinement.variables.emplace_back("LD_PRELOAD=/shim.so");
    }
    const std::vector<std::string> command =
        EXEAT_TRY(command_line(start, static_cast<bool>(memory)));
    program.arguments = EXEAT_TRY(confine(confinement, command));
    return Process::start(std::move(program));
  }

  Result<std::vector<std::string>> command_line(const Start& start, bool has_memory_file) const {
    const Shape& shape = blueprint().shape;
    const bool uses_kvm = traits().accelerator == "kvm";
    const std::string memory = has_memory_file
                                   ? fmt::format("memory-backend-file,mem-path=/memory,share={}",
                                                 start.is_template ? "on" : "off")
                                   : "memory-backend-ram";
    const std::string options = fmt::format(
        fmt::runtime(kOptions), fmt::arg("memory", memory), fmt::arg("bytes", shape.memory),
        fmt::arg("accelerator", uses_kvm ? "kvm" : "tcg"),
        fmt::arg("cpu", uses_kvm ? "host" : "max"), fmt::arg("cpus", shape.cpus),
        fmt::arg("mac", kGuestMac),
        fmt::arg("begin", start.from.empty() ? "-kernel /vmlinux -initrd /initramfs -append"
                                             : "-incoming defer"));
    std::vector<std::string> line{traits().program};
    for (std::string_view rest = options; !rest.empty();) line.emplace_back(take_until(rest, ' '));
    if (!start.from.empty()) return line;
    line.push_back(kernel_options(shape));
    // Left to measure the rate against an emulated timer, the kernel often hangs. At random
    // addresses, every program would be translated anew each time that it runs.
    if (!uses_kvm) {
      line.back() += fmt::format(" tsc_early_khz={} norandmaps", EXEAT_TRY(measure_tsc_khz()));
    }
    return line;
  }

  Image boot_;
};

}  // namespace

std::unique_ptr<Backend> qemu_backend(Backend::Traits traits, Blueprint blueprint, Image boot) {
  return std::make_unique<Qemu>(std::move(traits), std::move(blueprint), std::move(boot));
}

}  // namespace exeat::launcher
