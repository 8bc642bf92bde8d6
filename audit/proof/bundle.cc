#include "audit/proof/bundle.h"

#include "audit/feed.h"
#include "audit/signature.h"
#include "base/json.h"

namespace exeat::audit {

namespace {

// The segment in which the period begins, or the one before if that ends just ahead of it.
Result<uint64_t> where_to_start(const std::string& folder, std::optional<WallTime> since) {
  const Listing listing = EXEAT_TRY(list_folder(folder));
  if (listing.segments.empty()) return no_log(folder);
  uint64_t start = listing.segments.front().first_seq;
  for (size_t i = 0; since && i < listing.segments.size(); ++i) {
    const std::optional<WallTime> first = EXEAT_TRY(first_time_in(listing.segments[i].path));
    if (!first || *first >= *since) break;
    start = listing.segments[i].first_seq;
  }
  return start;
}

}  // namespace

std::optional<BundleTitle> BundleTitle::parse(std::string_view line) {
  const Result<json::value> title = parse_json(line);
  if (!title || line.ends_with('\r') || integer_at(*title, "bundle") != 1) return std::nullopt;
  const int64_t first = integer_at(*title, "first_seq").value_or(0);
  const int64_t last = integer_at(*title, "last_seq").value_or(0);
  const std::optional<LineHash> hash = LineHash::parse(view_at(*title, "last_hash"));
  if (first < 1 || last < first || !hash) return std::nullopt;
  return BundleTitle{static_cast<uint64_t>(first),
                     {text_at(*title, "gateway"), {static_cast<uint64_t>(last), *hash}}};
}

Result<BundlePlan> plan_bundle(const std::string& folder, const Period& period) {
  const std::string since = period.since ? format_time(*period.since) : "";
  const std::string until = period.until ? format_time(*period.until) : "9";
  BundlePlan plan;
  BundleTitle& title = plan.title;
  title.first_seq = EXEAT_TRY(where_to_start(folder, period.since));
  Feed feed(folder, title.first_seq - 1);
  bool has_begun = false;
  while (const std::optional<Feed::Record> record = EXEAT_TRY(feed.next(UINT64_MAX))) {
    const Envelope& envelope = record->envelope;
    has_begun = has_begun || envelope.time >= since;
    if (!has_begun) title.first_seq = envelope.seq;
    if (envelope.type != kCheckpoint) {
      if (has_begun && envelope.time < until) ++plan.unsigned_records;
      continue;
    }
    title.end = {std::string(envelope.gateway), {envelope.seq, LineHash::of(record->line)}};
    plan.unsigned_records = 0;
    if (envelope.time >= until) break;
  }
  return plan;
}

Result<> write_bundle(const std::string& folder, const BundleTitle& title,
                      const std::function<Result<>(std::string_view)>& write) {
  const Link& last = title.end.last;
  EXEAT_TRY(write(json::serialize(json::object{{"bundle", 1},
                                               {"gateway", title.end.gateway},
                                               {"first_seq", title.first_seq},
                                               {"last_seq", last.seq},
                                               {"last_hash", last.hash.view()}})));
  Feed feed(folder, title.first_seq - 1);
  uint64_t written = 0;
  while (const std::optional<Feed::Record> record = EXEAT_TRY(feed.next(last.seq))) {
    EXEAT_TRY(write(record->line));
    ++written;
  }
  if (title.first_seq + written == last.seq + 1) return {};
  return fail(
      "records of the period are missing or out of place, or have just expired; run 'exeat audit "
      "verify'");
}

}  // namespace exeat::audit
