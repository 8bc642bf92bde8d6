#include "audit/search.h"

#include <cstring>

#include "audit/files.h"
#include "audit/filter.h"
#include "audit/segment_reader.h"
#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/host.h"
#include "base/text.h"

namespace exeat::audit {
namespace {

// A place in the log that moves forward.
class Cursor {
 public:
  Cursor(std::string folder, const Query& query, const Visitor& visit)
      : folder_(std::move(folder)), filter_(query), has_since_(query.since), visit_(visit) {}

  // Visits all that is there now.
  Result<> catch_up() {
    // Listed first: a segment that has a successor has stopped growing.
    const Listing listing = EXEAT_TRY(list_folder(folder_));
    if (segment_seq_ == 0 && listing.segments.empty()) return no_log(folder_);
    if (segment_seq_ != 0) EXEAT_TRY(continue_segment());
    for (const Segment& segment : listing.segments) {
      if (segment.first_seq <= segment_seq_) continue;
      reader_ = EXEAT_TRY(SegmentReader::open(segment.path));
      segment_seq_ = segment.first_seq;
      last_line_.clear();
      warned_ = false;
      if (&segment != &listing.segments.back() && EXEAT_TRY(is_all_too_old())) continue;
      EXEAT_TRY(read_to_end(""));
    }
    return {};
  }

 private:
  // Both ends are looked at, in case the clock was set back in between.
  Result<bool> is_all_too_old() const {
    if (!has_since_) return false;
    const auto too_old = [this](std::string_view line) {
      const std::optional<Envelope> envelope = read_envelope(line);
      return envelope && filter_.is_too_old(*envelope);
    };
    SegmentReader ends = EXEAT_TRY(SegmentReader::open(reader_.path()));
    if (!too_old(EXEAT_TRY(ends.next()).value_or(""))) return false;
    const Result<Tail> tail = ends.tail();
    return tail && too_old(tail->line.value_or(""));
  }

  Result<> continue_segment() {
    if (!reader_.in_place()) {
      return fail("{} was deleted or replaced while it was being read; run the command again",
                  reader_.path());
    }
    if (last_line_.empty() || EXEAT_TRY(reader_.still_has(last_line_))) return read_to_end("");
    // We saw lines of a write that was taken back, so our offset means nothing. Find the place
    // again by their time.
    const std::string seen_until(read_envelope(last_line_).value_or(Envelope()).time);
    reader_ = EXEAT_TRY(SegmentReader::open(reader_.path()));
    last_line_.clear();
    return read_to_end(seen_until);
  }

  Result<> read_to_end(std::string_view not_before) {
    while (const std::optional<std::string_view> line = EXEAT_TRY(reader_.next())) {
      const std::optional<Envelope> envelope = read_envelope(*line);
      last_line_ = envelope ? *line : "";
      if (!envelope) {
        warn_of_damage();
      } else if (envelope->time >= not_before) {
        EXEAT_TRY(offer(*envelope, *line));
      }
    }
    return {};
  }

  Result<> offer(const Envelope& envelope, std::string_view line) {
    const Result<bool> matches = filter_.matches(envelope, line);
    if (!matches) warn_of_damage();
    return matches && *matches ? visit_(line) : Result<>();
  }

  // A damaged log is when the rest of it is needed most, so the search goes on.
  void warn_of_damage() {
    if (std::exchange(warned_, true)) return;
    report(fmt::format("{}:{} is not a record and was left out; run 'exeat audit verify'",
                       reader_.path(), reader_.line_number()));
  }

  std::string folder_;
  Filter filter_;
  bool has_since_;
  const Visitor& visit_;

  uint64_t segment_seq_ = 0;
  SegmentReader reader_;
  std::string last_line_;
  bool warned_ = false;
};

}  // namespace

Result<> search(const std::string& folder, const Query& query, const Visitor& visit) {
  return Cursor(folder, query, visit).catch_up();
}

Result<> follow(const std::string& folder, const Query& query, const Visitor& visit,
                const std::function<bool()>& wait) {
  Cursor cursor(folder, query, visit);
  EXEAT_TRY(cursor.catch_up());
  while (wait()) EXEAT_TRY(cursor.catch_up());
  return {};
}

}  // namespace exeat::audit
