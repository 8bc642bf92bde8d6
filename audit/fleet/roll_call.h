#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "audit/log.h"
#include "store/fleet.h"

namespace exeat::audit {

// Records which other gateways are live, and how far their logs have come. So the signed logs vouch
// for each other, and none can be taken out of the store unnoticed.
class RollCall {
 public:
  // When they have changed, and once an hour. A record that cannot be written is tried again.
  void take_if_due(std::span<const store::MemberRow> members, Log& log, Instant now);

 private:
  store::Keys live_;
  Instant due_;
};

// The `seq` that a line gives for each gateway. Empty unless it is a roll call.
std::map<std::string, uint64_t> read_roll_call(std::string_view line);

}  // namespace exeat::audit
