#include "sandbox-launcher/backends/firecracker.h"

#include <sys/stat.h>

#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/file.h"
#include "base/result.h"
#include "base/unix_socket.h"
#include "sandbox-launcher/backends/firecracker_api.h"
#include "sandbox-launcher/backends/vm_parts.h"
#include "sandbox-launcher/channel/poller.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

constexpr int kInitrdDescriptor = 6;

// It opens each of these anew, as another user, so they are open to all. They have no names.
struct Files {
  UniqueFd disk;
  UniqueFd state;
  UniqueFd memory;
};

class FirecrackerGuest final : public Guest {
 public:
  FirecrackerGuest(Process process, Files files, UniqueFd control)
      : files_(std::move(files)), control_(std::move(control)), process_(std::move(process)) {}

  Result<> pause() override { return make_calls(control_.get(), calls_to_pause()); }
  Result<> resume() override { return make_calls(control_.get(), calls_to_resume()); }

  // All is copied, so that this monitor keeps no hold on what others will start from.
  Result<> save(const std::string& folder) override {
    EXEAT_TRY(make_calls(control_.get(), calls_to_save()));
    EXEAT_TRY(save_sparse(files_.state.get(), folder + kSavedState));
    EXEAT_TRY(save_sparse(files_.memory.get(), folder + kSavedMemory));
    EXEAT_TRY(set_size(files_.memory.get(), 0));
    return save_sparse(files_.disk.get(), folder + kSavedDisk);
  }

 private:
  Files files_;
  UniqueFd control_;
  Process process_;
};

class Firecracker final : public Backend {
 public:
  Firecracker(Traits traits, Blueprint blueprint, Image boot)
      : Backend(std::move(traits), std::move(blueprint)), boot_(std::move(boot)) {}

  Result<std::unique_ptr<Guest>> start(const Start& start) const override {
    Files files;
    files.disk = EXEAT_TRY(make_disk(blueprint(), start.from));
    files.state = EXEAT_TRY(scratch_file(blueprint().scratch_folder));
    files.memory = EXEAT_TRY(scratch_file(blueprint().scratch_folder));
    // Its socket needs a name, for a moment. Nothing can be made in a folder that has been removed.
    const Draft sockets = EXEAT_TRY(Draft::begin(blueprint().scratch_folder));
    chmod(sockets.path().c_str(), ACCESSPERMS);
    Process process = EXEAT_TRY(run(start, files, sockets.path()));
    UniqueFd control = EXEAT_TRY(await_socket(sockets.path() + "/api", process));
    EXEAT_TRY(make_calls(
        control.get(), start.from.empty() ? calls_to_boot(blueprint().shape) : calls_to_restore()));
    return std::make_unique<FirecrackerGuest>(std::move(process), std::move(files),
                                              std::move(control));
  }

 private:
  Result<Process> run(const Start& start, const Files& files, const std::string& sockets) const {
    const UniqueFd initramfs = EXEAT_TRY(initramfs_for(boot_, start));
    const UniqueFd no_input = EXEAT_TRY(Pipe::open()).reader;
    Program program{.descriptors = {no_input.get(), start.console, start.console}};
    for (const UniqueFd* const file : {&files.disk, &files.state, &files.memory, &initramfs}) {
      fchmod(file->get(), DEFFILEMODE);
      program.descriptors.push_back(file->get());
    }
    Confinement confinement = confinement_of(*this, boot_, start, kInitrdDescriptor);
    // It opens the tap by name.
    confinement.shares_network = true;
    confinement.options = {"--proc",   "/proc",      "--bind",       sockets,
                           "/sockets", "--perms",    "0755",         "--dir",
                           "/dev/net", "--dev-bind", "/dev/net/tun", "/dev/net/tun"};
    for (const char* const name : {kSavedState, kSavedMemory}) {
      if (!start.from.empty()) confinement.files.push_back({start.from + name, name});
    }
    program.arguments = EXEAT_TRY(
        confine(confinement, {traits().program, "--api-sock", "/sockets/api", "--level", "Error"}));
    return Process::start(std::move(program));
  }

  Result<UniqueFd> await_socket(const std::string& path, const Process& process) const {
    const std::optional<Instant> deadline = after(traits().boot_deadline);
    while (!has_passed(deadline) && process.is_running()) {
      if (Result<UniqueFd> socket = connect_unix(path)) return socket;
      std::this_thread::sleep_for(Duration(1));
    }
    return fail("Firecracker did not start");
  }

  Image boot_;
};

}  // namespace

std::unique_ptr<Backend> firecracker_backend(Backend::Traits traits, Blueprint blueprint,
                                             Image boot) {
  return std::make_unique<Firecracker>(std::move(traits), std::move(blueprint), std::move(boot));
}

}  // namespace exeat::launcher
