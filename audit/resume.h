#pragma once

#include <optional>
#include <string>

#include "audit/batch.h"
#include "audit/files.h"
#include "audit/segment_writer.h"
#include "base/clock.h"

namespace exeat::audit {

// Where the chain goes on.
struct Resumption {
  Head head;
  SegmentWriter segment;
  // Of that segment.
  uint64_t first_seq = 0;
  std::optional<WallTime> begun;
  // Records of what was found amiss. They must be the next ones written.
  Batch notes;
};

// Finds the end of the log in `folder` by reading only that end, or starts a log. Sets a torn line
// aside. Any other damage is an error, and changes nothing.
Result<Resumption> resume(const std::string& folder, const Signer* signer);

}  // namespace exeat::audit
