#include "sandbox-launcher/images/image.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "base/ascii.h"
#include "base/file.h"
#include "base/json.h"
#include "sandbox-launcher/channel/entry.h"
#include "sandbox-launcher/host/confinement.h"
#include "sandbox-launcher/host/process.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxNote = size_t{4} << 20U;
// In the superblock of erofs: the magic number, and the count of blocks.
constexpr off_t kMagicOffset = 1024;
constexpr uint32_t kMagic = 0xE0F5E1E2;
constexpr size_t kBlockCountIndex = 9;
constexpr uint64_t kBlockSize = 4096;

Error broken(const std::string& folder) {
  return fail("the sandbox image is broken; remove {}, and build or import it again", folder);
}

bool is_whole(const std::string& root) {
  const Result<UniqueFd> file = open_to_read(root);
  std::array<uint32_t, kBlockCountIndex + 1> fields{};
  return file && pread(file->get(), fields.data(), sizeof fields, kMagicOffset) == sizeof fields &&
         fields[0] == kMagic && size_of(file->get()) >= fields[kBlockCountIndex] * kBlockSize;
}

// Nothing on the host is to be set-user-id, and the guest has one user.
Result<> hand_over(const std::string& tree) {
  const bool changes_owner = can_become_nobody();
  return walk(tree, [&](const Entry& entry) -> Result<bool> {
    const std::string path = below(tree, entry.path);
    const bool is_done = (!changes_owner || lchown(path.c_str(), kNobody, kNobody) == 0) &&
                         (entry.kind != Entry::Kind::kFile || chmod(path.c_str(), entry.mode) == 0);
    if (!is_done) {
      return fail("cannot prepare {}: {}; check the cache's permissions", path, errno_text(errno));
    }
    return true;
  });
}

}  // namespace

Result<Image> Image::in(const std::string& folder) {
  Image image{.folder = folder};
  const Result<std::string> digest = read_file(folder + "/digest", kMaxNote);
  const Result<std::string> stores = read_file(folder + "/stores", kMaxNote);
  if (!digest || !stores || !is_whole(image.root())) return broken(folder);
  image.digest = trim(*digest);
  for (std::string_view rest = *stores; !rest.empty();) {
    image.trust_stores.emplace_back(take_until(rest, '\n'));
  }
  if (const Result<std::string> text = read_file(folder + "/config.json", kMaxNote)) {
    const Result<json::value> about = parse_json(*text);
    if (!about) return broken(folder);
    if (const json::value* const config = member(*about, "config")) {
      image.environment = texts_at(*config, "Env");
    }
  }
  return image;
}

Result<std::string> Image::tree() const {
  const std::string name = can_become_nobody() ? "for-nobody" : "for-owner";
  std::string path = fmt::format("{}/{}/tree", folder, name);
  if (path_exists(path)) return path;
  const Draft draft = EXEAT_TRY(Draft::begin(folder, "the image that another exeat is unpacking"));
  if (path_exists(path)) return path;
  const std::string fsck = EXEAT_TRY(find_program("fsck.erofs", "erofs-utils"));
  const std::string unpacked = draft.path() + "/tree";
  const auto done = run_to_end({{fsck, "--extract=" + unpacked, "--preserve-perms", root()}});
  if (!done) {
    return fail("{}; if there is free space, {}", done.error().message, broken(folder).message);
  }
  EXEAT_TRY(hand_over(unpacked));
  syncfs(draft.lock());
  EXEAT_TRY(draft.commit(name));
  return path;
}

Result<std::string> Image::kernel_digest() const {
  const Result<std::string> text = read_file(folder + "/kernel.digest", kMaxNote);
  if (!text) return broken(folder);
  return std::string(trim(*text));
}

}  // namespace exeat::launcher
