#pragma once

#include <span>
#include <string>
#include <string_view>

#include "inspect/layers/search.h"
#include "inspect/layers/source_map.h"

namespace exeat::inspect {

// Shows one stream to the finders, window by window. It scans bytes where they are, and copies
// only enough of each piece to see across the cut to the next.
class Lookout {
 public:
  // In noise, such as compressed bytes, a short match of a profile's pattern does not count.
  Lookout(Search& search, bool is_noise) : search_(search), is_noise_(is_noise) {}

  // `runs` are as Window has them.
  void scan(std::string_view bytes, std::span<const Span> runs, Ending ending,
            Sightings& sightings);
  // Finds at least what touches one of `places`, which are in order and in the stream's offsets.
  void scan_near(std::span<const Span> places, std::string_view bytes, Ending ending,
                 Sightings& sightings);

  size_t received() const { return received_; }
  // The start of a match that waits for more; else kNowhere.
  size_t undecided() const { return undecided_; }
  // No later sighting starts before this.
  size_t oldest() const { return received_ - recent_.size(); }
  size_t footprint() const { return recent_.empty() ? 0 : recent_.capacity(); }

 private:
  void scan_copy(std::string_view bytes, Ending ending, Sightings& sightings);
  void look(Window window, Sightings& sightings);
  void remember(std::string_view bytes, Ending ending);

  Search& search_;
  bool is_noise_;
  std::string recent_;
  size_t received_ = 0;
  size_t undecided_ = kNowhere;
  size_t watch_until_ = 0;
  Tally tally_;
};

}  // namespace exeat::inspect
