#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "inspect/match.h"

namespace exeat::inspect {

// An offset that no stream reaches.
constexpr size_t kNowhere = std::string_view::npos;

// The way back from a decoded stream to the stream that spelled it.
class SourceMap {
 public:
  // So much of the source spells so much of the result.
  struct Ratio {
    size_t source = 1;
    size_t result = 1;

    bool operator==(const Ratio&) const = default;
  };

  // From `result` on, bytes come from `source` on. Offsets only grow.
  void add(size_t result, size_t source, Ratio ratio);
  // All of the source that has a share in `span`, which is not empty.
  Span source_of(Span span) const;
  // kNowhere stays what it is.
  size_t source_of(size_t offset) const;
  void forget_before(size_t offset);
  size_t footprint() const { return stretches_.capacity() * sizeof(Stretch); }

 private:
  struct Stretch {
    size_t result;
    size_t source;
    Ratio ratio;
  };

  std::vector<Stretch>::const_iterator after(size_t offset) const;
  Stretch stretch_at(size_t offset) const;

  // Before the first, each byte stands for itself.
  std::vector<Stretch> stretches_;
};

inline void SourceMap::add(size_t result, size_t source, Ratio ratio) {
  const Stretch last = stretches_.empty() ? Stretch{} : stretches_.back();
  const bool continues = last.ratio == ratio && (result - last.result) * ratio.source ==
                                                    (source - last.source) * ratio.result;
  if (!continues) stretches_.push_back({result, source, ratio});
}

}  // namespace exeat::inspect
