#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace exeat::policy {

// So much in each period, for each sandbox.
struct Quota {
  enum class Measure : uint8_t { kRequests, kBytesSent, kTokens };

  Measure measure = Measure::kRequests;
  uint64_t amount = 0;
  // Absent for the sandbox's whole life.
  std::optional<Duration> period;
  // As the config has it, such as "rate: 100/m"; denials quote it.
  std::string text;
  // What its use is counted under. It stays the same when a reload changes only the amount.
  std::string account;
};

// The `limits` of a profile or of a rule.
struct Quotas {
  // "the profile", "the rule `...`" or "the preset NAME".
  std::string owner;
  std::vector<Quota> each;
  // Requests and tunnels that may be open at once. Only a rule's has this.
  std::optional<uint32_t> connections;
};

using QuotasPointer = std::shared_ptr<const Quotas>;

}  // namespace exeat::policy
