#include "sandbox-launcher/backends/choice.h"

#include <chrono>
#include <string_view>
#include <utility>

#include "base/ascii.h"
#include "base/home.h"
#include "sandbox-launcher/backends/containers.h"
#include "sandbox-launcher/backends/firecracker.h"
#include "sandbox-launcher/backends/qemu.h"
#include "sandbox-launcher/host/host_cpu.h"
#include "sandbox-launcher/images/image_store.h"

namespace exeat::launcher {
namespace {

// Emulation on a busy host is many times slower than on an idle one, and so is KVM inside it.
constexpr std::chrono::seconds kKvmBootDeadline{60};
constexpr std::chrono::seconds kEmulatedBootDeadline{120};

Result<std::string> choice_in(const std::string& variable, std::string_view one,
                              std::string_view other) {
  std::string chosen = to_lower(trim(environment_variable(variable).value_or("")));
  if (chosen.empty() || chosen == one || chosen == other) return chosen;
  return fail("{} is \"{}\"; set it to {} or {}, or unset it", variable, chosen, one, other);
}

// Whatever rules emulation out, in words; empty if nothing does.
std::string_view reason_for_kvm(const Wish& wish) {
  if (wish.requires_kvm) return "require_kvm is set";
  if (wish.monitor == "firecracker") return "Firecracker needs KVM";
  if (wish.accelerator != "kvm") return "";
  return wish.snapshot && wish.snapshot->accelerator == "kvm" ? "the snapshot needs KVM"
                                                              : "EXEAT_ACCELERATOR asks for KVM";
}

Result<Backends> virtual_machines(const Wish& wish, const Blueprint& blueprint) {
  const Result<> kvm = wish.accelerator == "emulation"
                           ? fail("{}", wish.snapshot ? "the snapshot was made with it"
                                                      : "EXEAT_ACCELERATOR asks for emulation")
                           : check_kvm();
  const std::string_view needs_kvm = reason_for_kvm(wish);
  if (!kvm && !needs_kvm.empty()) return fail("{}, but {}", needs_kvm, kvm.error().message);
  const Result<std::string> firecracker = find_program("firecracker", "");
  const Result<std::string> qemu = find_program("qemu-system-x86_64", "qemu-system-x86");
  if (wish.monitor == "firecracker" && !firecracker) {
    return fail("firecracker is not installed; put its release 1.16 in /usr/local/bin");
  }
  const bool with_firecracker = kvm && firecracker && wish.monitor != "qemu";
  if (!qemu && !with_firecracker) return qemu.error();

  // A snapshot has its kernel inside it.
  const ImageStore store = EXEAT_TRY(ImageStore::of_user());
  const Image boot = wish.snapshot ? Image() : EXEAT_TRY(store.find(""));
  Backend::Traits traits{
      .isolation = "vm", .accelerator = "kvm", .boot_deadline = kKvmBootDeadline};
  traits.kernel = wish.snapshot ? wish.snapshot->kernel : EXEAT_TRY(boot.kernel_digest());
  Backends backends;
  if (with_firecracker) {
    traits.name = "firecracker";
    traits.program = *firecracker;
    backends.push_back(firecracker_backend(traits, blueprint, boot));
  }
  if (!qemu || wish.monitor == "firecracker") return backends;
  traits.name = "qemu";
  traits.program = *qemu;
  if (kvm) backends.push_back(qemu_backend(traits, blueprint, boot));
  if (!needs_kvm.empty()) return backends;
  traits.accelerator = "emulation";
  traits.boot_deadline = kEmulatedBootDeadline;
  traits.warning =
      "using software emulation, which is slow and which QEMU does not count as a security "
      "boundary: " +
      (kvm ? "KVM did not work" : kvm.error().message);
  backends.push_back(qemu_backend(traits, blueprint, boot));
  return backends;
}

Result<Backends> restorer(Wish wish, const Blueprint& blueprint) {
  const Wish::Maker maker = *wish.snapshot;
  if (maker.accelerator != "kvm" && !reason_for_kvm(wish).empty()) {
    return fail("{}, but the snapshot was made under emulation; make another with KVM",
                reason_for_kvm(wish));
  }
  wish.monitor = maker.monitor;
  wish.accelerator = maker.accelerator;
  return virtual_machines(wish, blueprint);
}

}  // namespace

Result<Wish> Wish::with_environment(std::string isolation, bool requires_kvm) {
  Wish wish{std::move(isolation), requires_kvm};
  wish.monitor = EXEAT_TRY(choice_in("EXEAT_MONITOR", "qemu", "firecracker"));
  wish.accelerator = EXEAT_TRY(choice_in("EXEAT_ACCELERATOR", "kvm", "emulation"));
  return wish;
}

Result<Backends> backends_for(const Wish& wish, const Blueprint& blueprint) {
  if (wish.snapshot) return restorer(wish, blueprint);
  if (wish.isolation == "vm") return virtual_machines(wish, blueprint);
  if (wish.requires_kvm) {
    return fail("require_kvm is set, and --isolation {} uses no KVM; use --isolation vm",
                wish.isolation);
  }
  Backends backends;
  backends.push_back(EXEAT_TRY(wish.isolation == "gvisor" ? gvisor_backend(blueprint)
                                                          : bubblewrap_backend(blueprint)));
  return backends;
}

}  // namespace exeat::launcher
