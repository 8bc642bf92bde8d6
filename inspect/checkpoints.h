#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

namespace exeat::inspect {

// Turns how much of a decoder's output may leave into how much of its input may.
class Checkpoints {
 public:
  // The first `input` bytes decode to the first `output` bytes and nothing more. An `input` below
  // an earlier one says that the bytes from there on are being read again.
  void add(size_t input, size_t output) {
    while (!points_.empty() && (points_.back().output == output || points_.back().input > input)) {
      points_.pop_back();
    }
    points_.push_back({input, output});
    passed_ = std::min(passed_, input);
  }

  // How much input may leave, if `output` bytes may.
  size_t cleared(size_t output) const {
    const auto next = std::ranges::upper_bound(points_, output, {}, &Point::output);
    return next == points_.begin() ? passed_ : std::prev(next)->input;
  }

  // Forgets the checkpoints that `output` has passed.
  void pass(size_t output) {
    passed_ = cleared(output);
    points_.erase(points_.begin(), std::ranges::upper_bound(points_, output, {}, &Point::output));
  }

  size_t footprint() const { return points_.size() * sizeof(Point); }

 private:
  struct Point {
    size_t input;
    size_t output;
  };

  std::vector<Point> points_;
  size_t passed_ = 0;
};

}  // namespace exeat::inspect
