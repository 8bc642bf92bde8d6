#include "inspect/archive/window.h"

namespace exeat::inspect::archive {

Window Backlog::join(Window next, Seam& seam) {
  const std::string_view tail(tail_.data(), tail_size_);
  const size_t start = next.start - tail.size() - spilled_.size();
  tail_size_ = 0;
  if (spilled_.empty() && tail.size() + next.bytes.size() <= seam.size()) {
    next.bytes.copy(seam.data() + tail.copy(seam.data(), tail.size()), next.bytes.size());
    return {{seam.data(), tail.size() + next.bytes.size()}, start};
  }
  spilled_.append(tail);
  spilled_.append(next.bytes);
  return {spilled_.view(), start};
}

void Backlog::keep(Window window, size_t offset) {
  const std::string_view kept = window.from(std::max(offset, window.start));
  if (kept.size() <= tail_.size()) {
    tail_size_ = kept.copy(tail_.data(), tail_.size());
    if (!spilled_.empty()) spilled_.clear();
  } else if (window.bytes.data() == spilled_.view().data()) {
    spilled_.consume(spilled_.size() - kept.size());
  } else {
    spilled_.clear();
    spilled_.append(kept);
  }
}

}  // namespace exeat::inspect::archive
