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
  Nesting in_archive(bool is_a_file) const {
    return {depth + 1, may_be_broken || is_a_file, false};
  }

  size_t depth = 0;
  // A broken archive is usual here. A text quotes a part of one, a message carries a part, and a
  // repository has one among its test data.
  bool may_be_broken = false;
  // Much of it is bytes of no meaning.
  bool is_noise = false;
};

}  // namespace exeat::inspect
