#include "audit/find/search.h"

#include <algorithm>
#include <cstring>

#include "audit/files.h"
#include "audit/find/filter.h"
#include "audit/fleet/peers.h"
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
  Cursor(std::string folder, Filter filter, const Visitor& visit)
      : folder_(std::move(folder)),
        filter_(std::move(filter)),
        conditions_(filter_.conditions()),
        visit_(visit) {}

  void merge_with(Peers peers) { peers_.emplace(std::move(peers)); }

  // Visits all that is there now.
  Result<> catch_up() {
    if (peers_) EXEAT_TRY(peers_->look());
    // Listed first: a segment that has a successor has stopped growing.
    const Listing listing = EXEAT_TRY(list_folder(folder_));
    if (segment_seq_ == 0 && listing.segments.empty()) return no_log(folder_);
    if (segment_seq_ != 0 && !is_sealed_) EXEAT_TRY(continue_segment(listing));
    for (const Segment& segment : listing.segments) {
      if (segment.first_seq <= segment_seq_) continue;
      Result<SegmentReader> opened = SegmentReader::open(segment.path);
      if (!opened && is_gone(segment)) continue;
      reader_ = EXEAT_TRY(std::move(opened));
      segment_seq_ = segment.first_seq;
      last_line_.clear();
      warned_ = false;
      is_sealed_ = &segment != &listing.segments.back();
      if (!is_sealed_ || !EXEAT_TRY(take_short_cut())) EXEAT_TRY(read_to_end(""));
    }
    // A sandbox that begins from now on is in no list of ours.
    conditions_.clear();
    return offer_those_of_peers("");
  }

 private:
  // False if the segment has to be read whole.
  Result<bool> take_short_cut() {
    if (!filter_.trusts_index()) return is_out_of_period();
    const std::optional<Index> index =
        Index::open(index_path(folder_, segment_seq_), reader_.file());
    if (!index) return is_out_of_period();
    if (filter_.is_too_old(index->latest()) || filter_.is_too_new(index->earliest())) return true;
    const std::optional<std::vector<Span>> blocks =
        conditions_.empty() ? std::nullopt : index->find(conditions_);
    if (!blocks) return false;
    std::string bytes;
    for (const Span& block : *blocks) {
      EXEAT_TRY(reader_.file().read_at(block.offset, block.size, bytes));
      for (std::string_view rest = bytes; !rest.empty();) {
        EXEAT_TRY(offer(take_until(rest, '\n'), ""));
      }
    }
    return true;
  }

  // Both ends are looked at, in case the clock was set back in between.
  Result<bool> is_out_of_period() const {
    if (!filter_.has_period()) return false;
    const Result<std::optional<WallTime>> first = first_time_in(reader_.path());
    const Result<std::optional<WallTime>> last = last_time_in(reader_.path());
    if (!first || !last || !first->has_value() || !last->has_value()) return false;
    const auto [earliest, latest] = std::minmax({first->value(), last->value()});
    return filter_.is_too_old(format_time(latest)) || filter_.is_too_new(format_time(earliest));
  }

  Result<> continue_segment(const Listing& listing) {
    const bool has_expired =
        !listing.segments.empty() && listing.segments.front().first_seq > segment_seq_;
    if (!reader_.file().in_place() && !has_expired) {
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
      last_line_ = *line;
      EXEAT_TRY(offer(*line, not_before));
    }
    return {};
  }

  Result<> offer(std::string_view line, std::string_view not_before) {
    const std::optional<Envelope> envelope = read_envelope(line);
    if (envelope && envelope->time < not_before) return {};
    if (envelope) EXEAT_TRY(offer_those_of_peers(envelope->time));
    const Result<bool> matches = envelope ? filter_.matches(*envelope, line) : Error();
    if (!matches) warn_of_damage();
    return matches && *matches ? visit_(line) : Result<>();
  }

  Result<> offer_those_of_peers(std::string_view until) {
    if (!peers_) return {};
    return peers_->give(until, [this](std::string_view line) {
      const std::optional<Envelope> envelope = read_envelope(line);
      const Result<bool> matches = envelope ? filter_.matches(*envelope, line) : Error();
      if (!matches && !std::exchange(warned_of_peers_, true)) {
        report(
            "a line of another gateway is not a record and was left out; run 'exeat audit verify'");
      }
      return matches && *matches ? visit_(line) : Result<>();
    });
  }

  // A damaged log is when the rest of it is needed most, so the search goes on.
  void warn_of_damage() {
    if (std::exchange(warned_, true)) return;
    const uint64_t line = reader_.line_number();
    report(fmt::format("{}{} is not a record and was left out; run 'exeat audit verify'",
                       reader_.path(), line > 0 ? fmt::format(":{}", line) : ": a line"));
  }

  std::string folder_;
  Filter filter_;
  Conditions conditions_;
  const Visitor& visit_;
  std::optional<Peers> peers_;
  bool warned_of_peers_ = false;

  uint64_t segment_seq_ = 0;
  SegmentReader reader_;
  std::string last_line_;
  bool warned_ = false;
  bool is_sealed_ = false;
};

}  // namespace

Result<> search(const Logs& logs, const Query& query, const Visitor& visit) {
  return follow(logs, query, visit, [] { return false; });
}

Result<> follow(const Logs& logs, const Query& query, const Visitor& visit,
                const std::function<bool()>& wait) {
  Cursor cursor(logs.folder, EXEAT_TRY(Filter::prepare(logs, query)), visit);
  if (logs.fleet != nullptr) {
    const std::optional<Head> own = EXEAT_TRY(read_head(logs.folder));
    cursor.merge_with(Peers(*logs.fleet, own ? own->gateway : "", query));
  }
  EXEAT_TRY(cursor.catch_up());
  while (wait()) EXEAT_TRY(cursor.catch_up());
  return {};
}

}  // namespace exeat::audit
