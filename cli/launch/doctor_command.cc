// Says what this machine can do, by trying it where it can.

#include <fmt/ranges.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/json.h"
#include "base/result.h"
#include "cli/launch/launch_plan.h"
#include "cli/launch/live_sandbox.h"
#include "cli/output.h"
#include "sandbox-launcher/backends/choice.h"
#include "sandbox-launcher/host/host_cpu.h"
#include "sandbox-launcher/images/image_store.h"
#include "sandbox-launcher/supervisor/spawner.h"

namespace exeat::cli {
namespace {

using Finding = Result<std::string>;

Finding programs(std::initializer_list<std::pair<std::string_view, std::string_view>> needs) {
  for (const auto& [program, package] : needs) EXEAT_TRY(launcher::find_program(program, package));
  return "installed";
}

// In a child, since no process can leave a user namespace again.
Finding network(launcher::Network::Kind kind) {
  launcher::Pipe answer = EXEAT_TRY(launcher::Pipe::open());
  const pid_t child = fork();
  if (child < 0) return fail("cannot start a process: {}; check ulimit", errno_text(errno));
  if (child == 0) {
    Result<launcher::Network> entered = launcher::Network::enter(kind);
    const Result<> done = entered ? entered->finish() : entered.error();
    _exit(write_all(answer.writer.get(), done ? "works" : done.error().message, "a pipe") ? 0 : 1);
  }
  answer.writer.reset();
  const std::string said = EXEAT_TRY(read_all(answer.reader.get(), "a pipe", PIPE_BUF));
  waitpid(child, nullptr, 0);
  return said == "works" ? Finding(said) : Error{said};
}

Finding kvm() {
  EXEAT_TRY(launcher::check_kvm());
  return "available";
}

Finding firecracker() {
  if (launcher::find_program("firecracker", "")) {
    return "installed; it takes QEMU's place where KVM works";
  }
  return fail("not installed, so QEMU is used; to use it, put its release 1.16 in /usr/local/bin");
}

Finding default_image() {
  const auto store = EXEAT_TRY(launcher::ImageStore::of_user());
  if (store.has_default()) return EXEAT_TRY(store.find("")).digest;
  return fail("not built yet; the first run builds it, or: exeat image build");
}

Finding image_building() {
  EXEAT_TRY(
      programs({{"mmdebstrap", "mmdebstrap"}, {"mkfs.erofs", "erofs-utils"}, {"lz4", "lz4"}}));
  return geteuid() == 0 ? "installed" : programs({{"newuidmap", "uidmap"}});
}

// The guest gets no gateway, and is ended as soon as its agent listens.
Finding boots(const Context& context, const std::string& isolation) {
  if (!default_image()) {
    return fail("not tried, for want of an image; run `exeat image build`, and ask again");
  }
  const auto store = EXEAT_TRY(launcher::ImageStore::of_user());
  launcher::Image image = EXEAT_TRY(store.find(""));
  const launcher::Blueprint blueprint = EXEAT_TRY(blueprint_of(context, {}, std::move(image)));
  const launcher::Wish wish = EXEAT_TRY(launcher::Wish::with_environment(isolation, false));
  launcher::BootPlan plan;
  plan.backends = EXEAT_TRY(launcher::backends_for(wish, blueprint));
  SupervisorGateway unused(context);
  auto supervisor = EXEAT_TRY(launcher::Spawner(context.home, plan, unused, [] {}).spawn());
  const auto welcome = supervisor.await_welcome();
  supervisor.leave();
  if (!welcome) return welcome.error();
  // Each back end that failed has left one note.
  const launcher::Backend::Traits& traits = plan.backends.at(welcome->notes.size())->traits();
  std::vector<std::string> words{
      fmt::format("boots on {}{}", traits.name, traits.accelerator == "kvm" ? " with KVM" : "")};
  words.insert(words.end(), welcome->notes.begin(), welcome->notes.end());
  if (!traits.warning.empty()) words.push_back(traits.warning);
  return fmt::format("{}", fmt::join(words, "; "));
}

}  // namespace

Result<int> doctor(const Context& context) {
  constexpr auto kColumns = std::to_array<std::string_view>({"check", "ok", "detail"});
  fill_closed_streams();
  json::array rows;
  const auto add = [&rows](std::string_view check, const Finding& finding) {
    rows.push_back(json::object{{"check", check},
                                {"ok", finding.ok()},
                                {"detail", as_text(finding ? *finding : finding.error().message)}});
    return finding.ok();
  };
  add("namespaces", network(launcher::Network::Kind::kShared));
  add("tun", network(launcher::Network::Kind::kCable));
  add("kvm", kvm());
  add("firecracker", firecracker());
  add("image", default_image());
  add("image build", image_building());
  add("image import", programs({{"skopeo", "skopeo"}, {"umoci", "umoci"}}));
  add("nss", programs({{"certutil", "libnss3-tools"}}));
  bool can_run = false;
  for (const char* const isolation : {"vm", "gvisor", "process"}) {
    can_run = add(isolation, boots(context, isolation)) || can_run;
  }
  EXEAT_TRY(print_list(context, rows, kColumns));
  return can_run ? kSuccess : kFailure;
}

}  // namespace exeat::cli
