#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/pinned.h"
#include "inspect/catalogue.h"
#include "inspect/match.h"
#include "inspect/regex.h"
#include "inspect/vectorscan.h"

namespace exeat::inspect {

// Finds one group of a catalogue's shapes that have no prefix: personal data, or signs of prompt
// injection. Vectorscan finds their anchors, and RE2 reads only the text around those.
class ProseFinder : Pinned {
 public:
  // Matches count towards a shape's `distinct` if they stand within this many bytes.
  static constexpr size_t kBulkBytes = 4096;

  // How far a window must look back for `shape`.
  static size_t reach_of(const Shape& shape);

  ProseFinder(const Catalogue& catalogue, Group group);

  // `detectors` has one for each entry of the catalogue. With no direction, all of the group apply.
  void find(const Window& window, std::span<const Detector> detectors,
            std::optional<Direction> direction, Found& found) const;

 private:
  class Search;

  struct Compiled {
    Compiled(const Shape& from, size_t position);

    const Shape& shape;
    size_t entry;
    Regex pattern;
  };

  std::deque<Compiled> shapes_;
  size_t reach_ = 0;
  std::unique_ptr<Vectorscan> anchors_;  // An id is a position in `shapes_`. May be null.
};

}  // namespace exeat::inspect
