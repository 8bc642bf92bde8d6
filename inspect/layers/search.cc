#include "inspect/layers/search.h"

#include <algorithm>
#include <string>

namespace exeat::inspect {

void sort_by_start(Sightings& sightings) {
  const auto start = [](const Sighting& sighting) { return sighting.span.begin; };
  if (!std::ranges::is_sorted(sightings, {}, start)) std::ranges::stable_sort(sightings, {}, start);
}

Search::Search(const SearchTerms& terms)
    : SearchTerms(terms), bill(shared_bill != nullptr ? *shared_bill : own_bill) {
  switch_to(inspector);
}

void Search::switch_to(Inspector next) {
  inspector = next;
  const Detectors& detectors = inspector.detectors();
  reach = std::max(reach, inspector.secrets().reach());
  needs_every_escape = inspector.secrets().has_unusual_bytes();
  reads_spaces = needs_every_escape;
  first_code_point = needs_every_escape ? kFirstBeyondAscii : kNoCodePoint;
  for (const Direction way : {Direction::kRequest, Direction::kResponse}) {
    if (direction.value_or(way) != way) continue;
    reach = std::max(reach, detectors.reach(way));
    reads_spaces = reads_spaces || detectors.reads_spaces(way);
    first_code_point = std::min(first_code_point, detectors.first_code_point(way));
    needs_every_escape = needs_every_escape || detectors.needs_every_escape(way);
  }
}

void Search::receive(size_t size) {
  own_bill.received += size;
  own_bill.work = 0;
}

std::optional<Action> Search::action_for(const Detector& detector) const {
  return direction ? inspector.detectors().action(detector, *direction) : Action::kRedact;
}

bool Search::note_unread(std::string_view name, std::string_view cause,
                         Uninspectable refused_from) {
  const bool refuses = inspector.detectors().uninspectable() >= refused_from;
  if (direction) {
    const Detector unread{.name = std::string(kUninspectedPrefix).append(name)};
    const Action action = refuses ? Action::kBlock : Action::kLog;
    add_finding(inspector.findings(), unread, *direction, part, action).cause = cause;
  }
  if (!refuses || lists_all) return true;
  is_over = true;
  return false;
}

}  // namespace exeat::inspect
