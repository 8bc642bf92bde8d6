#include "sandbox-launcher/files/changes.h"

#include <algorithm>
#include <utility>

#include "base/digest.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

class Collector {
 public:
  Collector(Channel& channel, const std::string& place, const UniqueFd& staging,
            uint64_t most_bytes)
      : channel_(channel), place_(place), staging_(staging), room_(most_bytes) {}

  // Whether it is a change at all.
  Result<bool> examine(Change& change) {
    const Entry& after = *change.after;
    const Entry* const before =
        change.before && change.before->kind == after.kind ? &*change.before : nullptr;
    if (after.kind != Entry::Kind::kFile) {
      return before == nullptr || before->target != after.target;
    }
    if (before != nullptr && before->stamp == after.stamp) return false;
    if (after.size > room_) {
      change.lose("it is larger than the sandbox's disk has room for");
      return true;
    }
    EXEAT_TRY(fetch(change));
    return before == nullptr || before->digest != after.digest || before->mode != after.mode;
  }

 private:
  Result<> fetch(Change& change) {
    Entry& file = *change.after;
    const uint64_t most = std::exchange(file.size, 0);
    EXEAT_TRY(channel_.send(FrameType::kSend,
                            fmt::format("{}{}{}", below(place_, file.path), '\0', most)));
    change.offset = staged_;
    Sha256Stream digest;
    Frame frame = EXEAT_TRY(channel_.receive());
    while (frame.type == FrameType::kData) {
      if (frame.payload.empty() || frame.payload.size() > most - file.size) {
        return broke_the_rules(fail("a file is not of the size that it has"));
      }
      const auto at = static_cast<off_t>(staged_ + file.size);
      if (staging_) EXEAT_TRY(write_but_zeros(staging_.get(), at, frame.payload));
      digest.add(frame.payload);
      file.size += frame.payload.size();
      frame = EXEAT_TRY(channel_.receive());
    }
    staged_ += file.size;
    room_ -= file.size;
    if (staging_) EXEAT_TRY(set_size(staging_.get(), staged_));
    if (frame.type == FrameType::kFailed) {
      change.lose(fmt::format("the sandbox says \"{}\"", words_in(frame)));
      return {};
    }
    file.digest = digest.digest().hex();
    return frame.type == FrameType::kDone ? Result<>() : broke_the_rules(unexpected(frame));
  }

  Channel& channel_;
  const std::string& place_;
  const UniqueFd& staging_;
  uint64_t room_;
  uint64_t staged_ = 0;
};

}  // namespace

std::string_view Change::verb() const {
  if (!before) return "added";
  return after ? "modified" : "deleted";
}

Result<Changes> collect_changes(Channel& channel, const std::string& place, const Manifest& before,
                                const UniqueFd& staging, uint64_t most_bytes) {
  const Manifest now = EXEAT_TRY(list_in_guest(channel, place));
  if (!before.empty() && now.begin()->second.kind != Entry::Kind::kFolder) {
    return fail("{} in the sandbox is no longer a folder; nothing can come back from it", place);
  }
  Collector collector(channel, place, staging, most_bytes);
  Changes changes;
  // Smallest first, so that one huge file with holes cannot take the room of the rest.
  std::vector<const Entry*> entries;
  for (const auto& [path, entry] : now) entries.push_back(&entry);
  std::ranges::sort(entries, {}, &Entry::size);
  for (const Entry* const entry : entries) {
    Change change{.path = entry->path, .after = *entry};
    if (const auto earlier = before.find(change.path); earlier != before.end()) {
      change.before = earlier->second;
    }
    if (EXEAT_TRY(collector.examine(change))) changes.push_back(std::move(change));
  }
  for (const auto& [path, entry] : before) {
    if (!now.contains(path)) changes.push_back({.path = path, .before = entry});
  }
  std::ranges::sort(changes, {}, &Change::path);
  return changes;
}

}  // namespace exeat::launcher
