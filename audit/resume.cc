#include "audit/resume.h"

#include <algorithm>

#include "audit/segment_reader.h"
#include "audit/signature.h"
#include "base/ascii.h"
#include "base/clock.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/random.h"

namespace exeat::audit {
namespace {

// The end of the log as it was found.
struct End {
  Segment segment;
  Tail tail;
  // Absent if there is no record.
  std::optional<Head> last;
  // The last one's line; empty if the log is not signed.
  std::string checkpoint;
  // It has records, and no sign that its checkpoints went with segments that were moved away.
  bool is_bare = false;
};

Error unusable(const std::string& folder, std::string_view cause) {
  return fail("{}; restore the audit log from a backup, or move {} away to start a new one", cause,
              folder);
}

Result<Tail> tail_of(const Segment& segment) {
  const SegmentReader reader = EXEAT_TRY(SegmentReader::open(segment.path));
  return reader.tail();
}

Result<Head> head_at(const std::string& folder, const Segment& segment, std::string_view line) {
  const std::optional<Envelope> envelope = read_envelope(line);
  if (!envelope || !std::ranges::all_of(envelope->gateway, is_alnum) || !parse_json(line)) {
    return unusable(folder, fmt::format("the last record of {} is damaged: the line {}",
                                        segment.path, why_not_a_record(line)));
  }
  return Head{.gateway = std::string(envelope->gateway),
              .last = {.seq = envelope->seq, .hash = LineHash::of(line)}};
}

// The record before a segment that has none of its own yet.
Result<std::optional<Head>> head_before(const std::string& folder,
                                        const std::vector<Segment>& segments,
                                        const std::optional<Head>& stored) {
  const Segment& newest = segments.back();
  if (newest.first_seq == 1) return std::nullopt;
  std::optional<Head> head = stored;  // All there is, once older segments have been archived.
  if (segments.size() > 1) {
    const Segment& earlier = segments[segments.size() - 2];
    const Tail tail = EXEAT_TRY(tail_of(earlier));
    head = EXEAT_TRY(head_at(folder, earlier, tail.line.value_or("")));
  }
  if (!head || head->last.seq + 1 != newest.first_seq) {
    return unusable(folder, fmt::format("the records before {} are missing", newest.path));
  }
  return head;
}

// A sealed segment ends in one, so there is no need to look further back.
Result<std::string> last_checkpoint(const std::vector<Segment>& segments) {
  std::string found;
  for (size_t back = 1; back <= std::min<size_t>(2, segments.size()) && found.empty(); ++back) {
    const SegmentReader reader =
        EXEAT_TRY(SegmentReader::open(segments[segments.size() - back].path));
    EXEAT_TRY(reader.read_backwards([&](std::string_view line) {
      if (read_envelope(line).value_or(Envelope()).type == kCheckpoint) found = line;
      return found.empty() && back == 1;
    }));
  }
  return found;
}

Result<End> find_end(const std::string& folder, const std::optional<Head>& stored) {
  const Listing listing = EXEAT_TRY(list_folder(folder));
  if (listing.segments.empty()) return End{.segment = segment_at(folder, 1)};
  End end{.segment = listing.segments.back()};
  if (end.segment.path.ends_with(kPackedSuffix)) {
    return fail(
        "the newest segment {} is compressed, so a later one is missing; restore that, or unpack "
        "this one with `unzstd --rm`",
        end.segment.path);
  }
  end.tail = EXEAT_TRY(tail_of(end.segment));
  if (end.tail.line) {
    end.last = EXEAT_TRY(head_at(folder, end.segment, *end.tail.line));
  } else {
    end.last = EXEAT_TRY(head_before(folder, listing.segments, stored));
  }
  end.checkpoint = EXEAT_TRY(last_checkpoint(listing.segments));
  end.is_bare = end.last && end.checkpoint.empty() &&
                (listing.segments.front().first_seq == 1 || !stored || stored->key.empty());
  return end;
}

// Going on would overwrite the head, which is the only evidence of either fault.
Result<> check_against(const Head& stored, const Head& found, const std::string& folder) {
  std::string cause;
  if (found.last.seq < stored.last.seq) {
    cause = fmt::format("was cut: it ends at record {} but had reached {}", found.last.seq,
                        stored.last.seq);
  } else if (found.gateway != stored.gateway ||
             (found.last.seq == stored.last.seq && found.last != stored.last)) {
    cause = fmt::format("was changed: record {} is not as it was written", found.last.seq);
  } else {
    return {};
  }
  return fail("the audit log in {} {}; restore it from a backup, or remove {} to go on from here",
              folder, cause, head_path(folder));
}

// Or whoever rewrote the end could write a head to match, and we would sign for both.
Result<> check_key(const Head& stored, const End& end, const Signer& signer,
                   const std::string& folder) {
  const std::string_view earlier = Signature::of(end.checkpoint).value_or(Signature()).key;
  if (stored.key == earlier || stored.key == to_base64(signer.public_key())) return {};
  if (end.checkpoint.empty()) return {};
  return fail(
      "{} is not signed by the audit log's key; run 'exeat audit verify', then restore the log "
      "from a backup, or remove that file to go on from here",
      head_path(folder));
}

Error stripped(const std::string& folder) {
  return unusable(folder, "the audit log has no signatures, although this home has signed before");
}

void note_how_it_ended(const End& end, Resumption& log) {
  const uint64_t last = log.head.last.seq;
  const uint64_t last_signed = std::max(read_envelope(end.checkpoint).value_or(Envelope()).seq,
                                        end.is_bare ? 0 : end.segment.first_seq - 1);
  log.adopts = end.is_bare;
  if (last == last_signed && (last == 0 || is_checkpoint(end.checkpoint, Occasion::kClosed))) {
    return;
  }
  log.notes.add("log")
      .text("action", end.is_bare ? "signing_began" : "recovered")
      .number("unsigned", static_cast<int64_t>(last - last_signed));
}

// The copy is made first, and is named after the record that will take its place. So a crash at any
// point of this repair loses neither the bytes nor the record of them.
Result<> set_aside(const Tail& tail, const std::string& copy, Resumption& log) {
  std::string bytes;
  if (path_exists(copy)) bytes = EXEAT_TRY(read_file(copy, 8 * kMaxRecordBytes));
  if (!bytes.ends_with(tail.unfinished)) {
    bytes += tail.unfinished;
    EXEAT_TRY(replace_file(copy, bytes, kFileMode));
  }
  if (!tail.unfinished.empty()) EXEAT_TRY(log.segment.cut_to(tail.unfinished_at));
  if (bytes.empty()) return {};
  log.notes.add("log")
      .text("action", "torn_line_set_aside")
      .text("file", std::string_view(copy).substr(copy.rfind('/') + 1))
      .number("bytes", std::ssize(bytes))
      .text("sha256", LineHash::of(bytes).view());
  return {};
}

}  // namespace

Result<Resumption> resume(const std::string& folder, const Key& key) {
  const std::optional<Head> stored = EXEAT_TRY(read_head(folder));
  const End end = EXEAT_TRY(find_end(folder, stored));
  Resumption log;
  log.head = end.last.value_or(Head{.gateway = stored ? stored->gateway : new_id(wall_now())});
  if (stored) EXEAT_TRY(check_against(*stored, log.head, folder));
  if (key.signer && !key.is_new) {
    if (end.is_bare) return stripped(folder);
    if (stored) EXEAT_TRY(check_key(*stored, end, *key.signer, folder));
  }

  EXEAT_TRY(make_private_folders(folder));
  if (!end.last) EXEAT_TRY(sync_folder(parent_folder(folder)));
  log.segment = EXEAT_TRY(SegmentWriter::open(end.segment));
  log.first_seq = end.segment.first_seq;
  if (end.tail.line) log.begun = EXEAT_TRY(first_time_in(end.segment.path));
  log.head.key = stored ? stored->key : "";
  if (key.signer) note_how_it_ended(end, log);
  EXEAT_TRY(set_aside(end.tail, torn_path(folder, log.head.last.seq + 1), log));
  if (end.last && !stored) log.notes.add("log").text("action", "head_missing");
  return log;
}

}  // namespace exeat::audit
