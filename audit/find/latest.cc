#include "audit/find/latest.h"

#include <algorithm>

#include "audit/files.h"
#include "audit/find/filter.h"
#include "audit/segment_reader.h"

namespace exeat::audit {

Result<Page> latest(const std::string& folder, const Query& query, const Window& window,
                    const std::stop_token& stopping) {
  constexpr size_t kMaxPageBytes = size_t{32} << 20U;
  const Listing listing = EXEAT_TRY(list_folder(folder));
  Filter filter = EXEAT_TRY(Filter::prepare(folder, query));
  Page page{.last_seq = window.after};
  size_t bytes = 0;
  bool goes_on = true;
  const auto take = [&](std::string_view line) {
    const std::optional<Envelope> envelope = read_envelope(line);
    if (!envelope || envelope->seq >= window.before) return true;
    page.last_seq = std::max(page.last_seq, envelope->seq);
    goes_on = envelope->seq > window.after && !filter.is_too_old(envelope->time) &&
              !stopping.stop_requested();
    const Result<bool> matches = goes_on ? filter.matches(*envelope, line) : false;
    if (!matches || !*matches) return goes_on;
    bytes += page.lines.emplace_back(line).size();
    page.has_more = page.lines.size() >= window.limit || bytes >= kMaxPageBytes;
    goes_on = !page.has_more;
    return goes_on;
  };
  for (auto segment = listing.segments.rbegin(); goes_on && segment != listing.segments.rend();
       ++segment) {
    if (segment->first_seq >= window.before || is_gone(*segment)) continue;
    const SegmentReader reader = EXEAT_TRY(SegmentReader::open(segment->path));
    EXEAT_TRY(reader.read_backwards(take));
  }
  std::ranges::reverse(page.lines);
  return page;
}

}  // namespace exeat::audit
