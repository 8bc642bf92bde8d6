#pragma once

#include <map>
#include <optional>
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

// Says that a gateway's log is lost from after `last_seq`.
struct Retirement {
  std::string gateway;
  uint64_t last_seq = 0;
};
std::optional<Retirement> read_retirement(std::string_view line);

}  // namespace exeat::audit
