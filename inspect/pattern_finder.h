#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/pinned.h"
#include "inspect/detectors.h"
#include "inspect/match.h"
#include "inspect/prefilter.h"
#include "inspect/regex.h"

namespace exeat::inspect {

// Finds a profile's own patterns: leftmost first, and without overlap for each pattern.
class PatternFinder : Pinned {
 public:
  // One byte more, for \b and ^ to look at.
  static constexpr size_t kReach = kMaxPatternSpan + 1;

  // Each pattern has passed check_pattern().
  PatternFinder(const std::vector<Pattern>& patterns, Engine engine);

  // `detectors` has one for each pattern. With no direction, all apply. `tally` says where each
  // left off.
  void find(const Window& window, std::span<const Detector> detectors,
            std::optional<Direction> direction, const Tally& tally, Found& found) const;

 private:
  std::deque<Regex> expressions_;
  std::unique_ptr<Prefilter> prefilter_;
};

}  // namespace exeat::inspect
