#include "inspect/survey.h"

#include <algorithm>

#include "inspect/layers/stack.h"

namespace exeat::inspect {
namespace {

// A match that starts further back is put on a later line than its own.
constexpr size_t kRecentBytes = size_t{64} << 10U;

SearchTerms terms_for(Inspector inspector, Direction direction) {
  const bool is_upload = direction == Direction::kRequest;
  return {.inspector = inspector,
          .direction = direction,
          .opens_archives = is_upload,
          .may_be_form = is_upload,
          .lists_all = true};
}

}  // namespace

Survey::Survey(Inspector inspector, Direction direction)
    : stack_(std::make_unique<Stack>(terms_for(inspector, direction), Nesting{})) {}

Survey::~Survey() = default;

void Survey::feed(std::string_view bytes, bool last, std::vector<Hit>& hits) {
  Sightings sightings;
  stack_->feed(bytes, last ? Ending::kFinal : Ending::kOpen, sightings);
  recent_.append(bytes);
  for (const Sighting& sighting : sightings) {
    std::optional<Action> action = stack_->search().action_for(*sighting.detector);
    if (!action || sighting.is_repeat) continue;
    if (action == Action::kRedact && !sighting.can_mask) action = Action::kBlock;
    if (sighting.packed > 0) {
      count_packed(sighting, *action);
    } else if (tally_.add(*sighting.detector, sighting.span)) {
      hits.push_back({sighting.detector, *action, line_at(sighting.span.begin)});
    }
  }
  if (last) {
    hits.insert(hits.end(), packed_.begin(), packed_.end());
    return;
  }

  const size_t old = step_back(recent_.size(), kRecentBytes);
  line_at(recent_begin_ + old);
  recent_.erase(0, old);
  recent_begin_ += old;
  cursor_ = 0;
}

void Survey::count_packed(const Sighting& sighting, Action action) {
  const auto known = std::ranges::find(packed_, sighting.detector, &Hit::detector);
  if (known != packed_.end()) {
    known->count += sighting.packed;
    known->action = std::max(known->action, action);
  } else {
    packed_.push_back({.detector = sighting.detector, .action = action, .count = sighting.packed});
  }
}

size_t Survey::line_at(size_t offset) {
  const size_t target = std::min(step_back(offset, recent_begin_), recent_.size());
  const Span between{std::min(cursor_, target), std::max(cursor_, target)};
  const size_t lines = std::ranges::count(between.of(recent_), '\n');
  line_ = target >= cursor_ ? line_ + lines : line_ - lines;
  cursor_ = target;
  return line_;
}

}  // namespace exeat::inspect
