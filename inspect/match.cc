#include "inspect/match.h"

#include <algorithm>
#include <limits>

namespace exeat::inspect {

void Found::sort() {
  if (matches.size() < 2) return;
  std::ranges::stable_sort(matches, {}, [](const Match& match) { return match.span.begin; });
}

Span Tally::latest(const Detector& detector) const {
  const auto known = std::ranges::find(latest_, &detector, &Match::detector);
  return known == latest_.end() ? Span{} : known->span;
}

bool Tally::add(const Detector& detector, Span span) {
  const auto known = std::ranges::find(latest_, &detector, &Match::detector);
  if (known == latest_.end()) {
    latest_.push_back({.detector = &detector, .span = span});
    return true;
  }
  if (span.begin < known->span.end) {
    known->span.end = std::max(known->span.end, span.end);
    return false;
  }
  known->span = span;
  return true;
}

Finding& add_finding(Findings& findings, const Detector& detector, Direction direction, Part part,
                     Action action) {
  for (Finding& finding : findings) {
    if (finding.direction == direction && finding.part == part && finding.action == action &&
        finding.detector == detector.name) {
      if (finding.count < std::numeric_limits<uint32_t>::max()) ++finding.count;
      return finding;
    }
  }
  findings.push_back({detector.name, direction, part, action, 1, detector.consequence});
  return findings.back();
}

}  // namespace exeat::inspect
