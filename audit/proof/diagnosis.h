#pragma once

#include <functional>
#include <optional>
#include <string>

#include "audit/files.h"
#include "audit/proof/verdict.h"
#include "base/result.h"

// A broken link shows between two lines. This works out which is to blame, and what was done to it.
namespace exeat::audit {

// A line that does not follow from the lines before it.
struct Break {
  std::string text;
  Place place;
  // Where its segment should begin, if the line is that segment's first.
  std::optional<uint64_t> segment_seq;
  Link last;
  Place last_place;
  std::optional<Head> head;
};

// Gives the lines after the break one by one, each valid until the next call.
using LaterLines = std::function<Result<std::optional<std::string_view>>()>;

Result<Fault> diagnose(const Break& found, const LaterLines& later);

// For a segment that begins at `first_seq` although the chain has only reached `last`.
Fault missing_segment(const std::string& file, uint64_t first_seq, const Link& last);

}  // namespace exeat::audit
