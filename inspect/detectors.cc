#include "inspect/detectors.h"

#include <algorithm>

#include "base/text.h"
#include "inspect/pattern_finder.h"
#include "inspect/shape_finder.h"

namespace exeat::inspect {

Result<> check_pattern(const Pattern& pattern) {
  if (pattern.name.empty()) return fail("a pattern has no name; give it one for the audit log");
  const std::string name = printable(pattern.name);
  if (pattern.name.starts_with("secret:")) {
    return fail("pattern '{}': names that start with 'secret:' are for secrets; rename it", name);
  }
  const Regex expression(pattern.expression);
  if (!expression.error().empty()) {
    return fail(
        "pattern '{}' is not valid ({}); use RE2 syntax, which has no look-around and no "
        "back-references",
        name, printable(expression.error()));
  }
  if (expression.matches_all_of("")) {
    return fail("pattern '{}' matches the empty text; make it need at least one character", name);
  }
  return {};
}

Result<std::shared_ptr<const Detectors>> Detectors::compile(const std::vector<Pattern>& patterns,
                                                            Engine engine) {
  for (const Pattern& pattern : patterns) EXEAT_TRY(check_pattern(pattern));
  return std::make_shared<const Detectors>(Checked{}, patterns, engine);
}

Detectors::Detectors(Checked /*proof*/, const std::vector<Pattern>& patterns, Engine engine)
    : shapes_(ShapeFinder::shared(engine)) {
  if (!patterns.empty()) patterns_ = std::make_unique<PatternFinder>(patterns, engine);
  for (const Pattern& pattern : patterns) {
    if (pattern.on_requests) on_requests_.add(pattern.action);
    if (pattern.on_responses) on_responses_.add(pattern.action);
  }
}

Detectors::~Detectors() = default;

void Detectors::find(const Window& window, std::optional<Direction> direction, const Tally& tally,
                     Found& found) const {
  if (direction != Direction::kResponse) shapes_.find(window, found);
  if (patterns_ && (!direction || use(*direction).patterns)) {
    patterns_->find(window, direction, tally, found);
  }
}

std::optional<Action> Detectors::action(const Detector& detector, Direction direction) const {
  return detector.action(direction);
}

size_t Detectors::reach(Direction direction) const {
  return std::max(direction == Direction::kRequest ? ShapeFinder::kReach : 0,
                  use(direction).patterns ? PatternFinder::kReach : 0);
}

}  // namespace exeat::inspect
