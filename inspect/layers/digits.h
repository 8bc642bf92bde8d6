#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "inspect/match.h"

namespace exeat::inspect {

// The latest digits of a stream's runs, without their line breaks. All have a running number.
class Digits {
 public:
  size_t count() const { return first_ + kept_.size(); }
  size_t first() const { return first_; }
  std::string_view of(Span numbers) const {
    return std::string_view(kept_).substr(numbers.begin - first_, numbers.size());
  }

  void append(std::string_view digits) { kept_.append(digits); }
  void keep_last(size_t size) {
    const size_t dropped = step_back(kept_.size(), size);
    kept_.erase(0, dropped);
    first_ += dropped;
  }
  void trim_storage() {
    if (kept_.capacity() > kSpareBytes) kept_.shrink_to_fit();
  }

 private:
  static constexpr size_t kSpareBytes = 256;

  std::string kept_;
  size_t first_ = 0;
};

}  // namespace exeat::inspect
