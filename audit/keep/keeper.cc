#include "audit/keep/keeper.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "audit/find/index.h"
#include "audit/segment_reader.h"

namespace exeat::audit {

namespace {

Result<bool> ends_before(const Segment& segment, WallTime time) {
  const std::optional<WallTime> last = EXEAT_TRY(last_time_in(segment.path));
  return last && *last <= time;
}

Result<> remove_file(const std::string& path) {
  if (unlink(path.c_str()) == 0 || errno == ENOENT) return {};
  return fail("cannot remove {}: {}; check the folder's permissions", path, errno_text(errno));
}

Result<> remove_torn_before(const std::string& folder, uint64_t seq) {
  const std::string first_kept = torn_path(folder, seq);
  for (const std::string& path : paths_in(folder)) {
    if (path.ends_with(".torn") && path < first_kept) EXEAT_TRY(remove_file(path));
  }
  return {};
}

Result<> store_index(const std::string& path, std::string_view bytes) {
  EXEAT_TRY(make_private_folders(parent_folder(path)));
  return replace_file(path, bytes, kFileMode);
}

Result<> pack_into(const std::string& draft, const SegmentFile& plain,
                   const std::stop_token& stopping) {
  const auto cannot_write = [&draft] {
    return fail("cannot write {}: {}; check the folder and the free space", draft,
                errno_text(errno));
  };
  const UniqueFd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kFileMode));
  if (!file) return cannot_write();
  Packer packer;
  const auto pack = [&](std::string_view block) -> Result<> {
    if (stopping.stop_requested()) return fail("the gateway is shutting down");
    return write_all(file.get(), EXEAT_TRY(packer.frame_of(block)), draft);
  };
  EXEAT_TRY(plain.for_each_block(pack));
  EXEAT_TRY(write_all(file.get(), packer.table(), draft));
  const std::string packed = plain.path() + std::string(kPackedSuffix);
  if (fsync(file.get()) != 0 || rename(draft.c_str(), packed.c_str()) != 0) return cannot_write();
  return {};
}

Result<> compress_if_due(const Segment& segment, WallTime before, const std::stop_token& stopping) {
  if (segment.path.ends_with(kPackedSuffix) || !EXEAT_TRY(ends_before(segment, before))) return {};
  return compress(segment, stopping);
}

}  // namespace

Result<> compress(const Segment& segment, const std::stop_token& stopping) {
  const std::string folder = parent_folder(segment.path);
  const std::string draft = folder + "/segment.draft";
  const SegmentFile plain = EXEAT_TRY(SegmentFile::open(segment.path));
  if (plain.is_packed()) return {};
  Result<> packed = pack_into(draft, plain, stopping);
  unlink(draft.c_str());
  if (!packed) return packed;
  EXEAT_TRY(sync_folder(folder));
  return remove_file(segment.path);
}

Result<> Keeper::tend(const Settings& settings, uint64_t shipped_seq, WallTime now,
                      const std::stop_token& stopping) {
  const uint64_t open = log_.open_segment_seq();
  std::vector<Segment> segments = EXEAT_TRY(list_folder(log_.folder())).segments;
  std::erase_if(segments, [open](const Segment& segment) { return segment.first_seq > open; });

  Result<> outcome;
  const auto note = [&outcome](const Result<>& step) {
    if (outcome) outcome = step;
  };
  // First, since it is the one step that makes room.
  if (settings.retention) note(expire(segments, now - *settings.retention, shipped_seq));
  for (const Segment& segment : segments) {
    if (stopping.stop_requested() || segment.first_seq == open) break;
    note(index(segment));
    if (settings.compress_after) {
      note(compress_if_due(segment, now - *settings.compress_after, stopping));
    }
  }
  return stopping.stop_requested() ? Result<>() : outcome;
}

// Takes out of `segments` what it removes. The last of them is the open one.
Result<> Keeper::expire(std::vector<Segment>& segments, WallTime before, uint64_t shipped_seq) {
  size_t count = 0;
  while (count + 1 < segments.size() && segments[count + 1].first_seq - 1 <= shipped_seq &&
         EXEAT_TRY(ends_before(segments[count], before))) {
    ++count;
  }
  if (count == 0) return {};
  const auto destroy = [&]() -> Result<> {
    // On a full disk, this makes room for the record.
    for (const Segment& segment : std::span(segments).first(count)) {
      EXEAT_TRY(remove_file(index_path(log_.folder(), segment.first_seq)));
    }
    Batch batch;
    batch.add("log")
        .text("action", "expired")
        .number("first_seq", static_cast<int64_t>(segments.front().first_seq))
        .number("last_seq", static_cast<int64_t>(segments[count].first_seq - 1))
        .text("older_than", format_time(before));
    EXEAT_TRY(log_.append_signed(batch));
    // The oldest first, so that what a crash leaves is unbroken.
    for (const Segment& segment : std::span(segments).first(count)) {
      const std::string plain = segment_at(log_.folder(), segment.first_seq).path;
      EXEAT_TRY(remove_file(plain + std::string(kPackedSuffix)));
      EXEAT_TRY(remove_file(plain));
    }
    return remove_torn_before(log_.folder(), segments[count].first_seq);
  };
  const std::optional<std::string> hold = EXEAT_TRY(holds_.unless_held(destroy));
  if (!hold) segments.erase(segments.begin(), segments.begin() + static_cast<ptrdiff_t>(count));
  return {};
}

Result<> Keeper::index(const Segment& segment) {
  const std::string path = index_path(log_.folder(), segment.first_seq);
  if (unreadable_.contains(segment.first_seq) ||
      (segment.first_seq <= indexed_ && path_exists(path))) {
    return {};
  }
  const SegmentFile file = EXEAT_TRY(SegmentFile::open(segment.path));
  if (!Index::open(path, file)) {
    const Result<std::string> bytes = Index::build(file);
    if (!bytes) {
      unreadable_.insert(segment.first_seq);
      return bytes.error();
    }
    EXEAT_TRY(store_index(path, *bytes));
  }
  indexed_ = std::max(indexed_, segment.first_seq);
  return {};
}

Result<uint64_t> rebuild_index(const std::string& folder) {
  std::vector<Segment> segments = EXEAT_TRY(list_folder(folder)).segments;
  if (segments.empty()) return no_log(folder);
  segments.pop_back();
  for (const Segment& segment : segments) {
    const SegmentFile file = EXEAT_TRY(SegmentFile::open(segment.path));
    const std::string bytes = EXEAT_TRY(Index::build(file));
    EXEAT_TRY(store_index(index_path(folder, segment.first_seq), bytes));
  }
  return segments.size();
}

}  // namespace exeat::audit
