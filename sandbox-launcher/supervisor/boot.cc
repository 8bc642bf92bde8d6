#include "sandbox-launcher/supervisor/boot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <utility>

#include "base/file.h"
#include "base/random.h"
#include "sandbox-launcher/backends/vm_parts.h"
#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMostBootSnapshots = 12;

// Each use sets a folder's time.
void forget_oldest(const std::string& cache) {
  std::vector<std::pair<std::filesystem::file_time_type, std::string>> folders;
  for (const std::string& name : names_in(cache)) {
    const std::string folder = fmt::format("{}/{}", cache, name);
    std::error_code gone;
    folders.emplace_back(std::filesystem::last_write_time(folder, gone), folder);
  }
  std::ranges::sort(folders, std::greater());
  for (size_t i = kMostBootSnapshots; i < folders.size(); ++i) remove_tree(folders[i].second);
}

class Attempt {
 public:
  Attempt(const BootPlan& plan, const Backend& backend, Network& network, int owner)
      : plan_(plan), backend_(backend), network_(network), owner_(owner) {}

  Result<Booted> run() const {
    if (!plan_.snapshot.empty()) return start(plan_.snapshot, "snapshot");
    if (plan_.boot_cache.empty() || !backend_.traits().is_vm()) return start("", "cold");
    const std::string key = backend_.key();
    const std::string folder = fmt::format("{}/{}", plan_.boot_cache, key);
    if (is_whole(folder)) {
      utimensat(AT_FDCWD, folder.c_str(), nullptr, 0);
      if (Result<Booted> booted = start(folder, "boot snapshot")) return booted;
    }
    // It is only a cache, so one that is damaged is made again.
    EXEAT_TRY(make_boot_snapshot(key, folder, path_exists(folder)));
    return start(folder, "boot snapshot");
  }

 private:
  bool is_whole(const std::string& folder) const {
    std::error_code missing;
    const Shape& shape = backend_.blueprint().shape;
    return std::filesystem::file_size(folder + kSavedMemory, missing) == shape.memory &&
           std::filesystem::file_size(folder + kSavedDisk, missing) == shape.disk;
  }

  Result<Booted> start(const std::string& from, std::string_view how) const {
    Machine machine = EXEAT_TRY(Machine::start(backend_, {.from = from}, owner_));
    EXEAT_TRY(network_.finish());
    return Booted{std::move(machine), &backend_, how};
  }

  Result<> make_boot_snapshot(const std::string& key, const std::string& folder,
                              bool replaces) const {
    const Draft draft = EXEAT_TRY(Draft::begin(plan_.boot_cache));
    if (!replaces && is_whole(folder)) return {};
    const Machine machine = EXEAT_TRY(Machine::start(backend_, {.is_template = true}, owner_));
    EXEAT_TRY(network_.finish());
    EXEAT_TRY(warm_up(backend_, network_));
    EXEAT_TRY(machine.guest().pause());
    EXEAT_TRY(machine.guest().save(draft.path()));
    remove_tree(folder);
    EXEAT_TRY(draft.commit(key));
    forget_oldest(plan_.boot_cache);
    return {};
  }

  const BootPlan& plan_;
  const Backend& backend_;
  Network& network_;
  int owner_;
};

}  // namespace

Result<> warm_up(const Backend& backend, const Network& network) {
  const Duration patience = backend.traits().boot_deadline;
  Settings settings{
      .clock = wall_now(), .entropy = random_bytes(kEntropySize), .hostname = "spare"};
  settings.files = {{kTrustBundle, "\n", true},
                    {"/etc/hostname", "\n"},
                    {"/etc/hosts", "\n"},
                    {"/usr/local/share/ca-certificates/exeat.crt", "\n"},
                    {fmt::format("{}/.pki/nssdb/cert9.db", kRootHome), ""}};
  Channel first(EXEAT_TRY(network.dial()), patience);
  EXEAT_TRY(first.apply(settings));
  Channel channel(EXEAT_TRY(network.dial()), patience);
  for (const char* const argument : {"sh", "-c", "env true"}) {
    EXEAT_TRY(channel.send(FrameType::kArgument, argument));
  }
  EXEAT_TRY(channel.send(FrameType::kFolder, "/"));
  EXEAT_TRY(channel.send(FrameType::kStart));
  // It says that it started, perhaps that the image has no shell, and that it ended.
  for (int frames = 0; frames < 8; ++frames) {
    if (EXEAT_TRY(channel.receive()).type == FrameType::kExit) break;
  }
  return {};
}

Result<Booted> boot(const BootPlan& plan, Network& network, int owner) {
  std::vector<std::string> notes;
  for (const std::unique_ptr<Backend>& backend : plan.backends) {
    Result<Booted> booted = Attempt(plan, *backend, network, owner).run();
    if (booted) booted->notes = notes;
    if (booted || backend == plan.backends.back()) return booted;
    const Backend::Traits& traits = backend->traits();
    notes.push_back(
        fmt::format("with {} on {}, {}", traits.name, traits.accelerator, booted.error().message));
  }
  return fail("no back end can run a sandbox here; see why with: exeat doctor");
}

}  // namespace exeat::launcher
