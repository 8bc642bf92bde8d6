#pragma once

#include <string>
#include <vector>

#include "inspect/layers/digits.h"
#include "inspect/layers/layer.h"

namespace exeat::inspect {

// Decodes stretches of digits that share an alignment, and scans them as one stream with a gap
// after each, since a scan for each would cost too much. All its offsets are numbers of digits.
class Lane : Pinned {
 public:
  // `digits` must outlive it.
  Lane(Search& search, const Radix& radix, const Digits& digits, Nesting nesting)
      : bill_(search.bill), radix_(radix), digits_(digits), layer_(search, nesting) {}

  // Starts a stretch, or lengthens the open one if they meet. Its end is kNowhere if it may be
  // an archive, and not just text.
  void take(Span stretch);
  // Decodes what has come of the open stretch, and ends it unless it reaches `horizon`.
  void advance(size_t horizon);
  // Scans what has been decoded. `ending` holds for an open stretch.
  void deliver(Ending ending, Sightings& sightings);

  bool is_open() const { return is_open_; }
  // As Layer's.
  size_t pending() const { return map_.source_of(layer_.pending()); }
  size_t oldest() const { return map_.source_of(layer_.oldest()); }
  size_t footprint() const { return sizeof *this + map_.footprint() + layer_.footprint(); }

 private:
  void end_text();

  DecodeBill& bill_;
  const Radix& radix_;
  const Digits& digits_;
  bool is_open_ = false;
  Span stretch_;
  size_t decoded_ = 0;  // Bytes, of the stretch.
  std::string batch_;
  std::vector<size_t> ends_;  // In the batch, around the stretches that may be archives.
  SourceMap map_;
  Layer layer_;
};

}  // namespace exeat::inspect
