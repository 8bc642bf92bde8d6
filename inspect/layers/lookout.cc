#include "inspect/layers/lookout.h"

#include <algorithm>

#include "inspect/digit_runs.h"

namespace exeat::inspect {
namespace {

// Dropping old bytes only in steps of this size keeps tiny pieces cheap.
constexpr size_t kSlackBytes = 1024;
// In noise, a shorter match could be chance.
constexpr size_t kShortestPrintable = 8;
constexpr size_t kShortestProse = 12;

bool could_be_chance(std::string_view match) {
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  const auto is_control = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  if (match.size() >= kShortestProse) return std::ranges::any_of(match, is_control);
  return match.size() < kShortestPrintable || !std::ranges::all_of(match, is_printable);
}

}  // namespace

// First the seam with what came before, in a copy; then the rest, in place.
void Lookout::scan(std::string_view bytes, std::span<const Span> runs, Ending ending,
                   Sightings& sightings) {
  const size_t reach = search_.reach;
  if (recent_.empty()) {
    look({bytes, 0, received_, ending, runs}, sightings);
  } else if (bytes.size() <= reach) {
    scan_copy(bytes, ending, sightings);
  } else {
    scan_copy(bytes.substr(0, reach), Ending::kOpen, sightings);
    if (undecided_ == kNowhere) {
      look({bytes, reach, received_, ending, runs}, sightings);
    } else {
      scan_copy(bytes, ending, sightings);
    }
  }
  remember(bytes, ending);
}

void Lookout::scan_near(std::span<const Span> places, std::string_view bytes, Ending ending,
                        Sightings& sightings) {
  const size_t end = received_ + bytes.size();
  const auto take_until = [&](size_t offset) {
    const std::string_view part = bytes.substr(0, offset - received_);
    bytes.remove_prefix(part.size());
    return part;
  };
  do {
    if (received_ >= watch_until_ && undecided_ == kNowhere) {
      if (places.empty()) return remember(bytes, ending);
      remember(take_until(places.front().begin), Ending::kOpen);
      watch_until_ = received_;
    }
    // A gap costs a seam, so a short one is scanned too.
    for (; !places.empty() && places.front().begin <= watch_until_ + (2 * search_.reach);
         places = places.subspan(1)) {
      watch_until_ = places.front().end + search_.reach;
    }
    const std::string_view part = take_until(undecided_ == kNowhere ? watch_until_ : end);
    scan(part, find_base64_runs(part), bytes.empty() ? ending : Ending::kOpen, sightings);
  } while (!bytes.empty());
  if (!places.empty()) watch_until_ = places.back().end + search_.reach;
}

void Lookout::scan_copy(std::string_view bytes, Ending ending, Sightings& sightings) {
  const size_t known = recent_.size();
  const size_t offset = oldest();
  recent_.append(bytes);
  look({recent_, std::min(known, step_back(undecided_, offset)), offset, ending,
        find_base64_runs(recent_)},
       sightings);
  recent_.resize(known);
}

void Lookout::look(Window window, Sightings& sightings) {
  window.is_protobuf = search_.inspector.reads_protobuf();
  Found found;
  search_.inspector.secrets().find(window, search_.is_lower_cased, found);
  search_.inspector.detectors().find(window, search_.direction, tally_, found);
  found.sort();
  search_.effort += found.effort;
  undecided_ = found.undecided == kNowhere ? kNowhere : window.offset + found.undecided;

  for (const Match& match : found.matches) {
    const Span span = match.span.shifted(window.offset);
    tally_.add(*match.detector, span);
    const bool is_loose = is_noise_ && match.detector->kind == Detector::Kind::kPattern;
    if (is_loose && could_be_chance(match.span.of(window.text))) continue;
    sightings.push_back({match.detector, span, !match.runs_on});
  }
}

void Lookout::remember(std::string_view bytes, Ending ending) {
  received_ += bytes.size();
  if (ending == Ending::kFinal && search_.is_ending) return;
  const size_t needed = search_.reach + step_back(received_, undecided_);
  if (bytes.size() >= needed) {
    recent_.assign(bytes.substr(bytes.size() - needed));
    return;
  }
  if (recent_.size() + bytes.size() > needed + kSlackBytes) {
    recent_.erase(0, recent_.size() + bytes.size() - needed);
  }
  recent_.append(bytes);
}

}  // namespace exeat::inspect
