#include "sandbox-launcher/backends/containers.h"

#include <sys/utsname.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/json.h"
#include "sandbox-launcher/channel/census.h"
#include "sandbox-launcher/host/confinement.h"
#include "sandbox-launcher/host/embedded.h"
#include "sandbox-launcher/host/process_tree.h"

namespace exeat::launcher {
namespace {

constexpr std::chrono::seconds kBootDeadline{60};
constexpr int kAgentDescriptor = 3;
constexpr int kSpecificationDescriptor = 4;
// For gVisor's kernel, which runs a process and a thread of its own for each of the guest's.
constexpr uint64_t kSpareMemory = uint64_t{512} << 20U;
constexpr uint64_t kSpareThreads = 256;
constexpr uint64_t kThreadsEach = 6;

class Container final : public Guest {
 public:
  Container(Process process, const Shape& shape) : shape_(shape), process_(std::move(process)) {}

  Result<> pause() override {
    freezer_.freeze(process_.pid());
    return {};
  }

  Result<> resume() override {
    freezer_.thaw(process_.pid());
    return {};
  }

  Result<> save(const std::string& /*folder*/) override {
    return fail("only a virtual machine has snapshots; use --isolation vm");
  }

  // The agent enforces the limits. This is for when it has been hindered.
  std::string_view police() override {
    if (freezer_.is_frozen()) freezer_.freeze(process_.pid());
    const std::vector<pid_t> tree = process_tree(process_.pid());
    const Census census = Census::of(tree);
    if (census.threads > shape_.processes * kThreadsEach + kSpareThreads) return "processes";
    const uint64_t most = shape_.memory + shape_.disk + kSpareMemory;
    return census.resident_bytes > most && proportional_bytes(tree) > most ? "memory" : "";
  }

 private:
  Shape shape_;
  Freezer freezer_;
  Process process_;
};

// The agent, as /init beside /image, under bubblewrap.
class Confined final : public Backend {
 public:
  struct Recipe {
    Confinement confinement;
    std::vector<std::string> command;
    std::string specification;
  };

  Confined(Traits traits, Blueprint blueprint, Recipe recipe)
      : Backend(std::move(traits), std::move(blueprint)), recipe_(std::move(recipe)) {}

  Result<std::unique_ptr<Guest>> start(const Start& start) const override {
    const UniqueFd no_input = EXEAT_TRY(Pipe::open()).reader;
    const UniqueFd agent = EXEAT_TRY(memory_file(guest_agent()));
    const UniqueFd specification = EXEAT_TRY(memory_file(recipe_.specification));
    Program program{.descriptors = {no_input.get(), start.console, start.console, agent.get(),
                                    specification.get()},
                    .cpus = blueprint().shape.cpus};
    program.arguments = EXEAT_TRY(confine(recipe_.confinement, recipe_.command));
    return std::make_unique<Container>(EXEAT_TRY(Process::start(std::move(program))),
                                       blueprint().shape);
  }

 private:
  Recipe recipe_;
};

// All that the agent finds below `top`.
Result<Confinement> confinement_below(const std::string& top, const Blueprint& blueprint) {
  const std::string tree = EXEAT_TRY(blueprint.image.tree());
  Confinement confinement{.files = {{tree, top + "/image"}},
                          .copies = {{kAgentDescriptor, top + "/init"}},
                          .hidden_folder = blueprint.hidden_folder,
                          .options = {"--proc", "/proc"},
                          .shares_network = true};
  for (const char* const folder : {"/changes", "/root", "/groups", "/proc", "/sys", "/dev"}) {
    confinement.options.insert(confinement.options.end(), {"--dir", top + folder});
  }
  return confinement;
}

// In the terms of the OCI's runtime specification. These capabilities are the agent's, inside
// gVisor.
std::string specification_of(const Shape& shape) {
  const json::array all{
      "CAP_AUDIT_WRITE", "CAP_CHOWN",     "CAP_DAC_OVERRIDE",     "CAP_FOWNER", "CAP_FSETID",
      "CAP_KILL",        "CAP_MKNOD",     "CAP_NET_BIND_SERVICE", "CAP_SETGID", "CAP_SETPCAP",
      "CAP_SETUID",      "CAP_SYS_ADMIN", "CAP_SYS_CHROOT"};
  const json::object process{
      {"args", to_json({"/init"})},
      {"cwd", "/"},
      {"env", to_json(shape.variables("gvisor"))},
      {"user", {{"uid", 0}, {"gid", 0}}},
      {"capabilities", {{"bounding", all}, {"effective", all}, {"permitted", all}}}};
  // The root is read-only already, and runsc has no right to mount it so again.
  return json::serialize(json::object{{"ociVersion", "1.0.0"},
                                      {"root", json::object{{"path", "/guest"}}},
                                      {"process", process},
                                      {"linux", json::object()}});
}

}  // namespace

Result<std::unique_ptr<Backend>> gvisor_backend(const Blueprint& blueprint) {
  Backend::Traits traits{.isolation = "gvisor",
                         .name = "runsc",
                         .accelerator = "none",
                         .kernel = "gVisor",
                         .boot_deadline = kBootDeadline};
  traits.program = EXEAT_TRY(find_program("runsc", "runsc"));
  traits.files = {{"/usr/lib/exeat/no_automount.so", std::string(automount_shim())},
                  {"/etc/ld.so.preload", "\n/usr/lib/exeat/no_automount.so\n", true}};
  Confined::Recipe recipe{.specification = specification_of(blueprint.shape)};
  recipe.confinement = EXEAT_TRY(confinement_below("/guest", blueprint));
  recipe.confinement.copies.push_back({kSpecificationDescriptor, "/config.json"});
  recipe.confinement.options.insert(
      recipe.confinement.options.end(),
      {"--chmod", "0755", "/guest", "--perms", "1777", "--tmpfs", "/tmp"});
  recipe.confinement.is_namespace_root = true;
  // The host's network is the sandbox's own namespace.
  recipe.command = {traits.program, "--root=/tmp/state", "--network=host", "--ignore-cgroups",
                    "run",          "--bundle=/",        "sandbox"};
  return std::make_unique<Confined>(std::move(traits), blueprint, std::move(recipe));
}

Result<std::unique_ptr<Backend>> bubblewrap_backend(const Blueprint& blueprint) {
  utsname host{};
  uname(&host);
  Backend::Traits traits{.isolation = "process",
                         .name = "bubblewrap",
                         .accelerator = "none",
                         .kernel = fmt::format("the host's, {}", host.release),
                         .boot_deadline = kBootDeadline};
  traits.program = EXEAT_TRY(find_program("bwrap", "bubblewrap"));
  Confined::Recipe recipe{.command = {"/init"}};
  recipe.confinement = EXEAT_TRY(confinement_below("", blueprint));
  recipe.confinement.options.emplace_back("--as-pid-1");
  recipe.confinement.variables = blueprint.shape.variables(traits.isolation);
  return std::make_unique<Confined>(std::move(traits), blueprint, std::move(recipe));
}

}  // namespace exeat::launcher
