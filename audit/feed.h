#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "audit/chain.h"
#include "audit/segment_reader.h"

namespace exeat::audit {

// The records that follow a position, in order, across segments.
class Feed {
 public:
  // Views that are valid until the next call.
  struct Record {
    Envelope envelope;
    std::string_view line;
  };

  // If the records after `after` have expired, it begins with the oldest that is left.
  Feed(std::string folder, uint64_t after) : folder_(std::move(folder)), position_(after) {}

  // Nothing once it has given record `last`, or at the end of the log. It may be called again when
  // the log has grown, but not after an error.
  Result<std::optional<Record>> next(uint64_t last);

 private:
  Result<bool> open_next_segment();

  std::string folder_;
  uint64_t position_;
  uint64_t last_ = 0;
  uint64_t segment_seq_ = 0;
  SegmentReader reader_;
  bool has_looked_again_ = false;
};

}  // namespace exeat::audit
