#include "inspect/head_scan.h"

#include <algorithm>

#include "inspect/layers/plain_text.h"
#include "inspect/layers/stack.h"

namespace exeat::inspect {
namespace {

// A head is scanned several times, and even when it is denied.
constexpr size_t kHeadAllowance = size_t{4} << 20U;
}  // namespace

HeadScan::HeadScan(const Inspector& inspector, std::string_view text,
                   std::optional<Direction> direction, Part part, bool is_lower_cased)
    : inspector_(inspector), direction_(direction), part_(part) {
  DecodeBill bill{.work = part == Part::kBody ? 0 : kDecodeAllowance - kHeadAllowance};
  const SearchTerms terms{.inspector = inspector,
                          .direction = direction,
                          .part = part,
                          .shared_bill = &bill,
                          .opens_archives = direction != Direction::kResponse,
                          .may_be_form = text.find('+') != std::string_view::npos,
                          .is_lower_cased = is_lower_cased,
                          .is_ending = true};
  if (scan_if_plain(terms, text, sightings_)) return;
  Stack stack(terms, {.may_be_broken = true});
  stack.feed(text, Ending::kFinal, sightings_);
  is_over_ = stack.search().is_over;
}

void HeadScan::excuse(const std::function<bool(const Sighting&)>& may_pass) {
  std::erase_if(sightings_,
                [&](const Sighting& each) { return each.packed == 0 && may_pass(each); });
}

Verdict HeadScan::judge(const std::function<bool(Span)>& can_mask) {
  const auto action_for = [this](const Sighting& sighting) {
    return inspector_.detectors().action(*sighting.detector, direction_.value());
  };
  Tally tally;
  bool is_blocked = false;
  for (const Sighting& sighting : sightings_) {
    const Detector& detector = *sighting.detector;
    std::optional<Action> action = action_for(sighting);
    // A canary counts even behind another match.
    if (!action || (is_blocked && detector.consequence == Consequence::kNone)) continue;
    if (action == Action::kRedact && !(sighting.can_mask && can_mask(sighting.span))) {
      action = Action::kBlock;
    }
    if (tally.add(detector, sighting.span) || (action == Action::kBlock && !is_blocked)) {
      add_finding(inspector_.findings(), detector, *direction_, part_, *action);
    }
    is_blocked = is_blocked || action == Action::kBlock;
  }
  if (is_blocked) return Verdict::kBlock;
  std::erase_if(sightings_,
                [&](const Sighting& each) { return action_for(each) != Action::kRedact; });
  return is_over_ ? Verdict::kUninspectable : Verdict::kPass;
}

void HeadScan::mask(std::span<char> text, Span within) const {
  const auto fill = [&](Span span) {
    const size_t end = std::min(span.end, within.end);
    for (size_t i = std::max(span.begin, within.begin); i < end; ++i) text[i] = kMask;
  };
  if (is_over_) fill(within);  // Some of it has not been read.
  for (const Sighting& sighting : sightings_) fill(sighting.span);
}

}  // namespace exeat::inspect
