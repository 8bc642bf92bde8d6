#include "sandbox-launcher/files/manifest.h"

#include <fcntl.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/byte_queue.h"
#include "base/digest.h"
#include "sandbox-launcher/host/process.h"

namespace exeat::launcher {

Result<UniqueFd> store_manifest(const Manifest& manifest) {
  ByteQueue frames;
  for (const auto& [path, entry] : manifest) put_frame(frames, FrameType::kEntry, entry.encode());
  return memory_file(frames.view());
}

Result<Manifest> load_manifest(const UniqueFd& file) {
  Manifest manifest;
  ByteQueue frames;
  const auto take = [&](std::string_view piece) -> Result<> {
    frames.append(piece);
    while (const std::optional<Frame> frame = EXEAT_TRY(take_frame(frames))) {
      const Entry entry = EXEAT_TRY(Entry::decode(frame->payload));
      manifest.emplace(entry.path, entry);
    }
    return {};
  };
  EXEAT_TRY(read_pieces(file.get(), 0, UINT64_MAX, take));
  return manifest;
}

Result<Manifest> list_in_guest(Channel& channel, const std::string& top) {
  EXEAT_TRY(channel.send(FrameType::kList, top));
  Manifest listing;
  size_t bytes = 0;
  while (true) {
    const Frame frame = EXEAT_TRY(channel.receive());
    if (frame.type == FrameType::kDone && !listing.empty()) return listing;
    if (frame.type == FrameType::kFailed) {
      return fail("the sandbox says \"{}\"; check the path", words_in(frame));
    }
    Result<Entry> entry =
        frame.type == FrameType::kEntry ? Entry::decode(frame.payload) : unexpected(frame);
    if (!entry) return broke_the_rules(entry.error());
    bytes += frame.payload.size();
    if (listing.size() == kMostEntries || bytes > kMostEntryBytes) {
      return fail(
          "the sandbox has over {} files there, or {} MiB of their names; copy a part with `exeat "
          "sandbox cp`",
          kMostEntries, kMostEntryBytes >> 20U);
    }
    const auto parent = listing.find(parent_of(entry->path));
    const bool has_parent = entry->path.empty() || (parent != listing.end() &&
                                                    parent->second.kind == Entry::Kind::kFolder);
    entry->digest.clear();
    if (!has_parent || !listing.emplace(entry->path, *entry).second) {
      return broke_the_rules(fail("an entry is in no folder, or comes twice"));
    }
  }
}

Result<std::string> digest_at(int folder, const std::string& name) {
  const UniqueFd file(openat(folder, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  Sha256Stream digest;
  EXEAT_TRY(read_pieces(file.get(), 0, UINT64_MAX, [&](std::string_view piece) {
    digest.add(piece);
    return Result<>();
  }));
  return digest.digest().hex();
}

}  // namespace exeat::launcher
