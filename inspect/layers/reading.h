#pragma once

#include <string_view>

#include "inspect/layers/lookout.h"
#include "inspect/layers/unescaper.h"

namespace exeat::inspect {

// Scans a stream as it stands, and again around its escapes with those undone.
class Reading {
 public:
  Reading(Search& search, bool is_noise)
      : search_(search), as_sent_(search, is_noise), unescaped_(search, is_noise) {}

  // Leaves the unescaped text in `piece`, for the caller to decode further.
  void feed(std::string_view bytes, std::span<const Span> runs, Ending ending,
            Unescaper::Piece& piece, Sightings& sightings);
  // Moves the sightings from `first` on out of the unescaped text, into the stream.
  void place(Sightings& sightings, size_t first) const;
  size_t source_of(size_t unescaped) const { return unescaper_.map().source_of(unescaped); }
  // Says that the caller will report nothing before this place in the unescaped text.
  void forget_before(size_t unescaped);

  size_t received() const { return as_sent_.received(); }
  // As Layer's.
  size_t pending() const;
  size_t oldest() const { return oldest_; }
  size_t footprint() const;

 private:
  Search& search_;
  Lookout as_sent_;
  Unescaper unescaper_;
  Lookout unescaped_;
  size_t oldest_ = 0;
};

}  // namespace exeat::inspect
