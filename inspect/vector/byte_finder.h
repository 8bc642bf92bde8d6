#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

#include "inspect/vector/kernels.h"

namespace exeat::inspect {

// Finds the bytes of one class in a text. It classifies a stretch at a time into a bitmap, so
// searches that move forwards test each byte once. Past its end, the text reads as zeros.
//
// Each search gives the size of the text if it finds nothing.
class ByteFinder {
 public:
  // `run_length` is for next_run(), and from 9 to 32.
  ByteFinder(std::string_view text, ByteClass kind, size_t run_length = 0)
      : text_(text), kind_(kind), run_length_(run_length) {}

  std::string_view text() const { return text_; }

  size_t next(size_t from) { return search(members_, 0, from, text_.size()); }
  // The first byte that is not of the class, or `limit` if that is sooner.
  size_t end_of_run(size_t from, size_t limit = std::string_view::npos) {
    return search(members_, ~uint64_t{0}, from, std::min(limit, text_.size()));
  }
  // The start of the first run that is long enough, or that reaches the end.
  size_t next_run(size_t from) { return search(run_starts_, 0, from, text_.size()); }

 private:
  static constexpr size_t kStretchBlocks = 64;
  using Words = std::array<uint64_t, kStretchBlocks + kWordStep>;

  size_t search(const Words& words, uint64_t flip, size_t from, size_t limit) {
    while (from < limit) {
      if (from < begin_ || from >= end_) classify_from(from);
      const uint64_t* word = &words[(from - begin_) / kBlockBytes];
      const uint64_t first = (*word ^ flip) >> (from % kBlockBytes);
      if (first != 0) return std::min(from + std::countr_zero(first), limit);
      const size_t end = std::min(end_, limit);
      for (from += kBlockBytes - (from % kBlockBytes); from < end; from += kBlockBytes) {
        if (*++word != flip) return std::min(from + std::countr_zero(*word ^ flip), limit);
      }
    }
    return limit;
  }

  void classify_from(size_t offset);

  std::string_view text_;
  ByteClass kind_;
  size_t run_length_;
  // The stretch that the words are for, in whole blocks.
  size_t begin_ = 0;
  size_t end_ = 0;
  Words members_;
  Words run_starts_;
};

}  // namespace exeat::inspect
