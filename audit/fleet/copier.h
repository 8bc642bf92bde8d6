#pragma once

#include <atomic>
#include <optional>
#include <stop_token>

#include "audit/feed.h"
#include "audit/fleet/stretch.h"
#include "audit/keep/holds.h"
#include "audit/log.h"

namespace exeat::audit {

// Keeps a copy of one gateway's log in its fleet's store, where any home can read it. The log on
// disk stays the original: what cannot be copied now is copied from there later. For one thread at
// a time, but for position().
class Copier : Pinned {
 public:
  Copier(Log& log, store::Fleet& fleet) : log_(log), fleet_(fleet) {}

  // Copies all that the head file vouches for.
  Result<> copy(const std::stop_token& stopping = {});
  // The last record that is known to be copied.
  uint64_t position() const { return position_; }

  // Removes from the copy what has expired from the log.
  Result<> follow_expiry();
  // Removes the gateways that have been gone since before `time`, with their copies.
  Result<> expire_the_gone(WallTime time, Holds& holds);

 private:
  Result<> try_to_copy(const std::stop_token& stopping);

  Log& log_;
  store::Fleet& fleet_;
  // Absent until the store has said where the copy ends, and again after a failure.
  std::optional<Feed> feed_;
  std::atomic<uint64_t> position_ = 0;
  std::string last_hash_;
  StretchMaker maker_;
  // The log's oldest record, and how far the copy must have come to hold the reason for that.
  uint64_t oldest_ = 1;
  uint64_t reason_by_ = 0;
  uint64_t removed_before_ = 1;
};

}  // namespace exeat::audit
