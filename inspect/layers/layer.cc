#include "inspect/layers/layer.h"

#include <algorithm>
#include <utility>

#include "inspect/digit_runs.h"

namespace exeat::inspect {
namespace {

// What making a layer costs, in bytes that could be scanned.
constexpr size_t kSetUpWork = 512;
// A long run of one digit can decode to itself for ever. It is not deeply nested data.
constexpr size_t kMostMonotonousVariety = 8;

size_t count_changes(std::string_view bytes) {
  size_t changes = 0;
  for (size_t i = 1; i < bytes.size(); ++i) changes += bytes[i] != bytes[i - 1] ? 1 : 0;
  return changes;
}

}  // namespace

Layer::Layer(Search& search, Nesting nesting)
    : search_(search),
      nesting_(nesting),
      is_past_limits_(nesting.depth > kMaxDepth || search.open_layers >= kMaxOpenLayers),
      reading_(search, nesting.is_noise),
      base64_(search, Radix::base64(), nesting),
      hex_(search, Radix::hex(), nesting) {
  if (search.opens_archives) unpacking_.emplace(search, nesting);
  if (nesting.depth > 0) search.bill.work += kSetUpWork;
  ++search.open_layers;
}

Layer::~Layer() { --search_.open_layers; }

void Layer::feed(std::string_view bytes, Ending ending, Sightings& sightings,
                 std::span<const size_t> ends) {
  if (search_.is_over) return;
  Unescaper::Piece unescaped;
  std::vector<Span> runs = find_base64_runs(bytes);
  reading_.feed(bytes, runs, ending, unescaped, sightings);
  if (is_past_limits_) {
    // It has been read, but nothing in it is decoded.
    search_.is_too_deep = true;
    return reading_.forget_before(kNowhere);
  }

  const size_t first = sightings.size();
  if (unescaped.text.data() != bytes.data()) runs = find_base64_runs(unescaped.text);
  base64_.feed(unescaped.text, runs, ending, sightings);
  hex_.feed(unescaped.text, find_hex_runs(unescaped.text, runs), ending, sightings);
  reading_.place(sightings, first);
  reading_.forget_before(std::min(base64_.oldest(), hex_.oldest()));
  if (unpacking_) unpack(bytes, ending, sightings, ends);
  check_depth(bytes);
}

void Layer::check_depth(std::string_view bytes) {
  const bool is_deepest = nesting_.depth == kMaxDepth;
  if (is_deepest && variety_ <= kMostMonotonousVariety) variety_ += count_changes(bytes);
  if (!std::exchange(search_.is_too_deep, false) || has_noted_depth_) return;
  if (is_deepest && variety_ <= kMostMonotonousVariety) return;
  has_noted_depth_ = true;
  search_.note_unread("nesting", "it has over 10 layers of encodings and archives; use fewer",
                      Uninspectable::kBlock);
}

void Layer::unpack(std::string_view bytes, Ending ending, Sightings& sightings,
                   std::span<const size_t> ends) {
  size_t begin = 0;
  for (size_t i = 0; i < ends.size(); ++i) {
    // Texts that have no room for an archive need not be told apart.
    const size_t previous = i > 0 ? ends[i - 1] : 0;
    const bool are_short = i > 0 && i + 1 < ends.size() && ends[i] - previous < kShortestArchive &&
                           ends[i + 1] - ends[i] < kShortestArchive;
    if (are_short) continue;
    unpacking_->feed(bytes.substr(begin, ends[i] - begin), /*ends=*/true, sightings);
    begin = ends[i];
  }
  if (begin < bytes.size() || ends.empty()) {
    unpacking_->feed(bytes.substr(begin), ending == Ending::kFinal, sightings);
  }
}

size_t Layer::pending() const {
  return std::min({reading_.pending(),
                   reading_.source_of(std::min(base64_.pending(), hex_.pending())),
                   unpacking_ ? unpacking_->pending() : kNowhere});
}

size_t Layer::oldest() const {
  return std::min(reading_.oldest(), unpacking_ ? unpacking_->pending() : kNowhere);
}

size_t Layer::footprint() const {
  return reading_.footprint() + base64_.footprint() + hex_.footprint() +
         (unpacking_ ? unpacking_->footprint() : 0);
}

}  // namespace exeat::inspect
