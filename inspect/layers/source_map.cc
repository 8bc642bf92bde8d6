#include "inspect/layers/source_map.h"

#include <algorithm>

namespace exeat::inspect {
namespace {

// Room for more than this is given back, since thousands of streams lie idle.
constexpr size_t kSpareStretches = 16;

}  // namespace

Span SourceMap::source_of(Span span) const {
  const Stretch last = stretch_at(span.end - 1);
  const size_t scaled = (span.end - last.result) * last.ratio.source;
  return {source_of(span.begin),
          last.source + ((scaled + last.ratio.result - 1) / last.ratio.result)};
}

size_t SourceMap::source_of(size_t offset) const {
  if (offset == kNowhere) return kNowhere;
  const Stretch stretch = stretch_at(offset);
  return stretch.source + ((offset - stretch.result) * stretch.ratio.source / stretch.ratio.result);
}

void SourceMap::forget_before(size_t offset) {
  const auto next = after(offset);
  if (next == stretches_.begin()) return;
  stretches_.erase(stretches_.begin(), next - 1);
  if (stretches_.capacity() > (4 * stretches_.size()) + kSpareStretches) stretches_.shrink_to_fit();
}

std::vector<SourceMap::Stretch>::const_iterator SourceMap::after(size_t offset) const {
  return std::ranges::upper_bound(stretches_, offset, {}, &Stretch::result);
}

SourceMap::Stretch SourceMap::stretch_at(size_t offset) const {
  const auto next = after(offset);
  return next == stretches_.begin() ? Stretch{} : *(next - 1);
}

}  // namespace exeat::inspect
