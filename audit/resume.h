#pragma once

#include <memory>
#include <optional>
#include <string>

#include "audit/batch.h"
#include "audit/files.h"
#include "audit/segment_writer.h"
#include "base/clock.h"
#include "base/signing.h"

namespace exeat::audit {

struct Key {
  // Null for a bare chain, like those that were written before there were checkpoints.
  std::shared_ptr<const Signer> signer;
  // Only a key that has signed nothing yet may take a bare chain over. For any other, that chain is
  // one whose signatures were removed.
  bool is_new = false;
};

// Where the chain goes on.
struct Resumption {
  Head head;
  SegmentWriter segment;
  // Of that segment.
  uint64_t first_seq = 0;
  std::optional<WallTime> begun;
  // No record has been signed yet, and the next checkpoint is to say that it may sign them.
  bool adopts = false;
  // Records of what was found amiss. They must be the next ones written.
  Batch notes;
};

// Finds the end of the log in `folder` by reading only that end, or starts a log. Sets a torn line
// aside. Any other damage is an error, and changes nothing.
Result<Resumption> resume(const std::string& folder, const Key& key);

}  // namespace exeat::audit
