#include "sandbox-launcher/supervisor/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ascii.h"

namespace exeat::launcher {
namespace {

constexpr int64_t kFormat = 1;
constexpr size_t kMaxName = 64;
constexpr size_t kMaxNote = size_t{16} << 20U;
constexpr const char* kNote = "/snapshot.json";
constexpr const char* kManifest = "/manifest";

Result<std::string> folder_of(const Home& home, const std::string& name) {
  const auto fits = [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; };
  if (name.empty() || name.size() > kMaxName || !is_alnum(name[0]) ||
      !std::ranges::all_of(name, fits)) {
    return fail(
        "'{}' is no name for a snapshot; use up to {} letters, digits, '-', '_' and '.', and start "
        "with a letter or a digit",
        name, kMaxName);
  }
  return fmt::format("{}/{}", home.snapshots(), name);
}

Result<std::string> existing(const Home& home, const std::string& name) {
  std::string folder = EXEAT_TRY(folder_of(home, name));
  if (!path_exists(folder)) {
    return fail("there is no snapshot '{}'; `exeat snapshot list` shows them", name);
  }
  return folder;
}

json::object sizes_in(const std::string& folder) {
  json::object sizes;
  for (const char* const name : {"state", "disk", "memory", "manifest", "root.erofs"}) {
    if (const auto file = open_to_read(fmt::format("{}/{}", folder, name))) {
      sizes[name] = size_of(file->get());
    }
  }
  return sizes;
}

// Where they are on one file system, the two share the space.
Result<> link_or_copy(const std::string& from, const std::string& to) {
  if (link(from.c_str(), to.c_str()) == 0) return {};
  const Result<UniqueFd> file = open_to_read(from);
  if (!file) {
    return fail("the sandbox's image has been removed; bring it back with `exeat image import`");
  }
  return save_sparse(file->get(), to);
}

}  // namespace

Result<Snapshot> Snapshot::open(const Home& home, const std::string& name) {
  const std::string folder = EXEAT_TRY(existing(home, name));
  const Error damaged =
      fail("the snapshot '{0}' is damaged; remove it with: exeat snapshot rm {0}", name);
  const Result<std::string> text = read_file(folder + kNote, kMaxNote);
  const Result<json::value> note = parse_json(text ? *text : "");
  const std::optional<int64_t> format = note ? integer_at(*note, "format") : std::nullopt;
  if (!format) return damaged;
  if (format != kFormat) {
    return fail("the snapshot '{}' has format {}, and this version reads {}; upgrade exeat", name,
                *format, kFormat);
  }
  const json::value* const sizes = member(*note, "sizes");
  const json::value* const heritage = member(*note, "heritage");
  if (sizes == nullptr || heritage == nullptr || *sizes != sizes_in(folder)) return damaged;
  const auto number = [&](std::string_view key) {
    return static_cast<uint64_t>(integer_at(*note, key).value_or(0));
  };
  return Snapshot{folder,
                  text_at(*note, "monitor"),
                  text_at(*note, "accelerator"),
                  {number("cpus"), number("memory"), number("disk"), number("processes")},
                  *heritage};
}

Result<> Snapshot::remove(const Home& home, const std::string& name) {
  const std::string folder = EXEAT_TRY(existing(home, name));
  return EXEAT_TRY(Draft::begin(home.snapshots())).swallow(folder);
}

Result<Draft> Snapshot::begin(const Home& home, const std::string& name) {
  const std::string folder = EXEAT_TRY(folder_of(home, name));
  Draft draft = EXEAT_TRY(Draft::begin(home.snapshots()));
  if (path_exists(folder)) {
    return fail(
        "there is a snapshot '{0}' already; choose another name, or remove it with: exeat snapshot "
        "rm {0}",
        name);
  }
  return draft;
}

Result<> Snapshot::commit(const Draft& draft, const std::string& name,
                          const std::string& image_folder, const UniqueFd& manifest) const {
  for (const char* const file : {"/root.erofs", "/digest", "/stores"}) {
    EXEAT_TRY(link_or_copy(image_folder + file, draft.path() + file));
  }
  if (manifest) EXEAT_TRY(save_sparse(manifest.get(), draft.path() + kManifest));
  const json::object note{{"format", kFormat},
                          {"monitor", monitor},
                          {"accelerator", accelerator},
                          {"cpus", shape.cpus},
                          {"memory", shape.memory},
                          {"disk", shape.disk},
                          {"processes", shape.processes},
                          {"sizes", sizes_in(draft.path())},
                          {"heritage", heritage}};
  EXEAT_TRY(create_file(draft.path() + kNote, json::serialize(note), S_IRUSR | S_IWUSR));
  return draft.commit(name);
}

UniqueFd Snapshot::manifest() const {
  return UniqueFd(::open((folder + kManifest).c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace exeat::launcher
