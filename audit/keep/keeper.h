#pragma once

#include <functional>
#include <optional>
#include <set>
#include <stop_token>
#include <vector>

#include "audit/keep/holds.h"

namespace exeat::audit {

// Looks after the sealed segments: indexes, compresses and expires them. For one thread, which is
// never a loop's.
class Keeper {
 public:
  Keeper(Log& log, Holds& holds) : log_(log), holds_(holds) {}

  // Does what is due at `now`. No record after `shipped_seq` expires. One step's failure does not
  // hold up the others.
  Result<> tend(const Settings& settings, uint64_t shipped_seq, WallTime now,
                const std::stop_token& stopping = {});

 private:
  Result<> expire(std::vector<Segment>& segments, WallTime before, uint64_t shipped_seq);
  Result<> index(const Segment& segment);

  Log& log_;
  Holds& holds_;
  // Segments up to the one that begins here have had their index checked.
  uint64_t indexed_ = 0;
  // Those that can have none, so that they are not read again and again.
  std::set<uint64_t> unreadable_;
};

// Puts a compressed file in a sealed segment's place. A crash leaves one form or both.
Result<> compress(const Segment& segment, const std::stop_token& stopping = {});

// Makes every sealed segment's index anew, and says how many there are. It needs no lock.
Result<uint64_t> rebuild_index(const std::string& folder);

}  // namespace exeat::audit
