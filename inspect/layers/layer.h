#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "inspect/layers/nesting.h"
#include "inspect/layers/reading.h"
#include "inspect/layers/run_decoder.h"
#include "inspect/layers/unpacking.h"

namespace exeat::inspect {

// One stream of bytes, with all that is encoded or packed in it. What a decoder finds becomes the
// stream of another layer, and sightings come back placed in this one's.
class Layer : Pinned {
 public:
  // `search` must outlive it.
  Layer(Search& search, Nesting nesting);
  ~Layer();

  // kFinal settles what is open, but more may follow. Where the stream is many unrelated texts,
  // `ends` says where in `bytes` one ends.
  void feed(std::string_view bytes, Ending ending, Sightings& sightings,
            std::span<const size_t> ends = {});

  size_t received() const { return reading_.received(); }
  // The first byte that may not leave yet; else kNowhere.
  size_t pending() const;
  // Nothing before this will be sighted or pending.
  size_t oldest() const;
  size_t footprint() const;

 private:
  void check_depth(std::string_view bytes);
  void unpack(std::string_view bytes, Ending ending, Sightings& sightings,
              std::span<const size_t> ends);

  Search& search_;
  Nesting nesting_;
  bool is_past_limits_;
  bool has_noted_depth_ = false;
  Reading reading_;
  RunDecoder base64_;
  RunDecoder hex_;
  std::optional<Unpacking> unpacking_;
  size_t variety_ = 0;
};

}  // namespace exeat::inspect
