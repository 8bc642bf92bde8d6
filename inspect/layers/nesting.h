#pragma once

#include <cstddef>
#include <cstdint>

namespace exeat::inspect {

// How many layers of base64, hex and archives are opened, one inside the other.
constexpr size_t kMaxDepth = 10;
// How many layers one stream may have open at once, at all depths and alignments.
constexpr size_t kMaxOpenLayers = 64;

// In bytes, of one that could hold a secret.
constexpr size_t kShortestArchive = 21;

// Where a layer stands among the others.
struct Nesting {
  Nesting in_digits() const { return {depth + 1, true, true}; }
  Nesting in_archive() const { return {depth + 1, is_in_text, false}; }

  size_t depth = 0;
  // In a head, or below base64 or hex. A text often quotes only a part of an archive.
  bool is_in_text = false;
  // Much of it is bytes of no meaning.
  bool is_noise = false;
};

}  // namespace exeat::inspect
