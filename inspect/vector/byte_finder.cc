#include "inspect/vector/byte_finder.h"

namespace exeat::inspect {

// One block more is classified, since a run can start in the stretch and end after it.
void ByteFinder::classify_from(size_t offset) {
  const Kernels& kernels = fastest_kernels();
  begin_ = offset - (offset % kBlockBytes);
  const std::string_view rest = text_.substr(begin_);
  const size_t readable = (rest.size() - std::min(rest.size(), kClassifierReach)) / kBlockBytes;
  const size_t whole = std::min(readable, kStretchBlocks + 1);
  if (whole > 0) kernels.classify(kind_, &rest.front(), whole, members_.data());

  size_t blocks = whole;
  for (; blocks <= kStretchBlocks && blocks * kBlockBytes < rest.size(); ++blocks) {
    std::array<char, kBlockBytes + kClassifierReach> padded{};
    const size_t size = rest.copy(padded.data(), padded.size(), blocks * kBlockBytes);
    kernels.classify(kind_, padded.data(), 1, &members_[blocks]);
    // A run that reaches the end may go on.
    if (size < kBlockBytes) members_[blocks] |= ~uint64_t{0} << size;
  }
  const size_t usable = std::min(blocks, kStretchBlocks);
  end_ = begin_ + (usable * kBlockBytes);
  if (run_length_ == 0) return;
  if (blocks == usable) std::fill_n(&members_[blocks], kWordStep, ~uint64_t{0});
  kernels.find_runs(members_.data(), usable, run_length_, run_starts_.data());
}

}  // namespace exeat::inspect
