#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "audit/find/search.h"

namespace exeat::audit {

struct Window {
  // Both leave out the record with that `seq`.
  uint64_t after = 0;
  uint64_t before = UINT64_MAX;
  size_t limit = 0;
};

struct Page {
  // Oldest first.
  std::vector<std::string> lines;
  // Of the newest record that was looked at, or else `after`.
  uint64_t last_seq = 0;
  // Whether older records in the window may match too.
  bool has_more = false;
};

// The newest records that match. It reads from the end, and so costs only as much as it looks back.
Result<Page> latest(const std::string& folder, const Query& query, const Window& window,
                    const std::stop_token& stopping = {});

}  // namespace exeat::audit
