#include "inspect/layers/lane.h"

#include <algorithm>
#include <utility>

namespace exeat::inspect {

namespace {

// An empty line, since a single line end would join two runs.
constexpr std::string_view kGap = "\n\n";

}  // namespace

void Lane::take(Span stretch) {
  if (is_open_ && stretch.begin <= stretch_.end) {
    stretch_.end = std::max(stretch_.end, stretch.end);
    return;
  }
  advance(kNowhere);
  if (stretch.end == kNowhere && !batch_.empty()) end_text();
  is_open_ = true;
  stretch_ = stretch;
  decoded_ = 0;
  map_.add(layer_.received() + batch_.size(), stretch.begin,
           {radix_.group_digits, radix_.group_bytes});
}

// A group is decoded as far as it has come, and again when there is more of it.
void Lane::advance(size_t horizon) {
  if (!is_open_) return;
  const size_t end = std::min(stretch_.end, digits_.count());
  const size_t fresh = ((end - stretch_.begin) * radix_.digit_bits / 8) - decoded_;
  if (fresh > 0) {
    const size_t size = batch_.size();
    const size_t repeated = decoded_ % radix_.group_bytes;
    const size_t begin = stretch_.begin + (decoded_ / radix_.group_bytes * radix_.group_digits);
    batch_.resize(size + repeated + fresh + radix_.group_bytes);
    radix_.decode(digits_.of({begin, end}), &batch_[size]);
    batch_.resize(size + repeated + fresh);
    if (repeated > 0) batch_.erase(size, repeated);
    decoded_ += fresh;
  }
  if (horizon != kNowhere && stretch_.end >= horizon) return;
  is_open_ = false;
  map_.add(layer_.received() + batch_.size(), end, {0, 1});
  batch_ += kGap;
  if (stretch_.end == kNowhere) end_text();
}

void Lane::end_text() {
  if (ends_.empty() || ends_.back() < batch_.size()) ends_.push_back(batch_.size());
}

void Lane::deliver(Ending ending, Sightings& sightings) {
  const size_t first = sightings.size();
  bill_.work += batch_.size();
  layer_.feed(std::exchange(batch_, {}), is_open_ ? ending : Ending::kFinal, sightings,
              std::exchange(ends_, {}));
  for (size_t i = first; i < sightings.size(); ++i) {
    sightings[i].span = map_.source_of(sightings[i].span);
  }
  map_.forget_before(layer_.oldest());
}

}  // namespace exeat::inspect
