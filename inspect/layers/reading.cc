#include "inspect/layers/reading.h"

#include <algorithm>

namespace exeat::inspect {

void Reading::feed(std::string_view bytes, std::span<const Span> runs, Ending ending,
                   Unescaper::Piece& piece, Sightings& sightings) {
  as_sent_.scan(bytes, runs, ending, sightings);
  const bool flushes = ending == Ending::kFinal && !search_.ends_message;
  unescaper_.feed(bytes, flushes,
                  {search_.needs_every_escape, search_.reads_spaces, search_.first_code_point},
                  piece);
  const size_t first = sightings.size();
  const bool waits = ending != Ending::kFinal && unescaper_.consumed() < received();
  unescaped_.scan_near(piece.changes, piece.text, waits ? Ending::kOpen : ending, sightings);
  place(sightings, first);
}

void Reading::place(Sightings& sightings, size_t first) const {
  for (size_t i = first; i < sightings.size(); ++i) {
    sightings[i].span = unescaper_.map().source_of(sightings[i].span);
  }
}

void Reading::forget_before(size_t unescaped) {
  unescaped = std::min(unescaped, unescaped_.oldest());
  unescaper_.forget_before(unescaped);
  oldest_ = std::min({as_sent_.oldest(), source_of(unescaped), unescaper_.consumed()});
}

size_t Reading::pending() const {
  return std::min(as_sent_.undecided(), source_of(unescaped_.undecided()));
}

size_t Reading::footprint() const {
  return as_sent_.footprint() + unescaper_.footprint() + unescaped_.footprint();
}

}  // namespace exeat::inspect
