#include "audit/feed.h"

#include <algorithm>
#include <utility>

#include "audit/files.h"

namespace exeat::audit {

Result<bool> Feed::open_next_segment() {
  const std::vector<Segment> segments = EXEAT_TRY(list_folder(folder_)).segments;
  auto next = std::ranges::upper_bound(segments, position_ + 1, {}, &Segment::first_seq);
  if (next != segments.begin() && std::prev(next)->first_seq > segment_seq_) --next;
  if (next == segments.end()) return false;
  // The one that we are reading may have grown before that one began.
  if (segment_seq_ != 0 && next->first_seq > position_ + 1 &&
      !std::exchange(has_looked_again_, true)) {
    return true;
  }
  reader_ = EXEAT_TRY(SegmentReader::open(next->path));
  segment_seq_ = next->first_seq;
  return true;
}

Result<std::optional<Feed::Record>> Feed::next(uint64_t last) {
  // What lay past the earlier one may have been taken back since it was read.
  if (std::exchange(last_, last) != last) reader_.forget_read_ahead();
  while (position_ < last) {
    const std::optional<std::string_view> line =
        segment_seq_ != 0 ? EXEAT_TRY(reader_.next()) : std::nullopt;
    if (!line) {
      if (EXEAT_TRY(open_next_segment())) continue;
      break;
    }
    has_looked_again_ = false;
    const std::optional<Envelope> envelope = read_envelope(*line);
    if (!envelope) {
      return fail("{}:{} is not a record; run 'exeat audit verify'", reader_.path(),
                  reader_.line_number());
    }
    if (envelope->seq <= position_) continue;
    position_ = envelope->seq;
    return Record{*envelope, *line};
  }
  return std::nullopt;
}

}  // namespace exeat::audit
