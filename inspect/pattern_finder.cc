#include "inspect/pattern_finder.h"

#include <algorithm>

namespace exeat::inspect {
namespace {

// To settle one match of a(.*z)? RE2 reads to the end of the text, which over many matches is
// quadratic. This reads only a bounded way past the match that it returns.
std::optional<Span> search_nearby(const Regex& expression, std::string_view text, size_t from) {
  for (size_t length = 2 * kMaxPatternSpan;; length *= 4) {
    const size_t end = std::min(text.size(), from + length);
    const std::optional<Span> match = expression.search(text, {from, end});
    if (end == text.size() || (match && match->end + kMaxPatternSpan <= end)) return match;
  }
}

// The latest match is looked for again while it is within reach, because it may have grown.
size_t resume_point(const Window& window, Span latest) {
  const size_t earliest = window.offset + step_back(window.fresh, kMaxPatternSpan);
  return (latest.begin >= earliest ? latest.begin : std::max(earliest, latest.end)) - window.offset;
}

void find_all(const Regex& expression, const Detector& detector, const Window& window, size_t from,
              bool holds, Found& found) {
  const std::string_view text = window.text;
  std::optional<Span> match = expression.search(text, {from, text.size()});
  while (match && match->begin < text.size()) {
    ++found.effort;
    const bool at_edge = match->end == text.size() && window.ending != Ending::kFinal;
    const bool runs_on = at_edge && match->size() > kMaxPatternSpan;
    if (at_edge && !runs_on && window.ending == Ending::kOpen) {
      // The next byte may lengthen this match, or undo it.
      if (holds) found.undecided = std::min(found.undecided, match->begin);
      return;
    }
    if (match->size() > 0) found.matches.push_back({&detector, *match, runs_on});
    match = search_nearby(expression, text, std::max(match->end, match->begin + 1));
  }
}

}  // namespace

PatternFinder::PatternFinder(const std::vector<Pattern>& patterns, Engine engine) {
  std::vector<Expression> expressions;
  for (const Pattern& pattern : patterns) {
    expressions.push_back({pattern.expression, expressions_.size()});
    expressions_.emplace_back(pattern.expression);
  }
  prefilter_ = std::make_unique<Prefilter>(expressions, engine);
}

void PatternFinder::find(const Window& window, std::span<const Detector> detectors,
                         std::optional<Direction> direction, const Tally& tally,
                         Found& found) const {
  if (window.text.empty()) return;
  const std::string_view within_reach = window.text.substr(step_back(window.fresh, kReach));
  for (const Candidate& candidate : prefilter_->scan(within_reach)) {
    const Detector& detector = detectors[candidate.id];
    const std::optional<Action> action = direction ? detector.action(*direction) : Action::kRedact;
    if (!action) continue;
    const size_t from = resume_point(window, tally.latest(detector));
    find_all(expressions_[candidate.id], detector, window, from, action != Action::kLog, found);
  }
}

}  // namespace exeat::inspect
