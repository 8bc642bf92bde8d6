#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/pinned.h"
#include "inspect/match.h"
#include "inspect/secret_forms.h"

namespace exeat::inspect {

// Finds needles in a time that does not tell how close a guess came.
//
// A sandbox can repeat a guess a million times in one body, so a filter on a short or leading
// piece of a secret would give it away byte by byte. Here the text is sampled at a stride, and a
// long gram at each sample is hashed with a random key. The last `stride` grams of each needle are
// indexed, so exactly one of them is sampled wherever the needle stands.
class NeedleIndex : Pinned {
 public:
  // At least one needle, and none under kMinSecretBytes.
  explicit NeedleIndex(std::vector<Needle> needles);
  ~NeedleIndex();

  // Finds at least the needles that end after `fresh`.
  void find(std::string_view text, size_t fresh, bool lower_cased, Found& found) const;
  // The same, but much faster if every needle ends in digits, as nearly all keys do.
  void find(const Window& window, size_t fresh, bool lower_cased, Found& found) const;

  size_t longest() const { return longest_; }

 private:
  struct Gram {
    uint64_t hash;
    uint32_t needle;
    uint32_t offset;
  };

  uint64_t hash_at(const char* gram) const;
  void sample(std::string_view text, Span within, bool lower_cased, Found& found) const;
  size_t next_candidate(std::string_view text, size_t at) const;
  void confirm(std::string_view text, size_t at, bool lower_cased, Found& found) const;

  std::vector<Needle> needles_;
  size_t longest_ = 0;
  size_t stride_ = 0;
  size_t gram_bytes_ = 0;
  // Whether all grams lie in runs of digits. Timing can tell this one bit of the whole set.
  bool grams_are_in_runs_ = true;
  std::array<uint64_t, 2> key_{};
  std::vector<Gram> grams_;       // Sorted by hash.
  std::vector<uint64_t> filter_;  // A Bloom filter: two bits of one word for each gram.
};

}  // namespace exeat::inspect
