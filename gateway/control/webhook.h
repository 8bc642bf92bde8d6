#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/json.h"
#include "config/snapshot.h"
#include "vault/broker/broker.h"

namespace exeat::gateway {

// Sends events, signed as Standard Webhooks has it. A receiver that is slow or down holds nothing
// up. It must outlive the broker's errands.
class Webhook : Pinned {
 public:
  explicit Webhook(vault::Broker& broker) : broker_(broker) {}

  // Tries a few times, until `worthless_after`. A failure goes to standard error.
  void announce(const config::Webhook& target, std::string_view type, json::object data,
                WallTime worthless_after);

  // Events that never arrived.
  uint64_t failures() const { return failures_; }

 private:
  void note_failure(const Error& error);

  vault::Broker& broker_;
  std::atomic<size_t> under_way_ = 0;
  std::atomic<uint64_t> failures_ = 0;
};

}  // namespace exeat::gateway
