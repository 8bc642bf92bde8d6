#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "gateway/denial.h"
#include "gateway/exchange/trail.h"

namespace exeat::gateway {

// What one worker has done since the start. Only its own thread counts, and any may read.
class Counters : Pinned {
 public:
  // The upper bounds of the histogram of durations, in milliseconds.
  static constexpr auto kBounds =
      std::to_array<int64_t>({5, 25, 100, 500, 2'500, 10'000, 60'000, 600'000});

  // Where each count, or each row of counts, stands.
  static constexpr size_t kAllowed = 0;
  static constexpr size_t kApproved = 1;
  static constexpr size_t kObserved = 2;
  static constexpr size_t kBytesSent = 3;
  static constexpr size_t kBytesReceived = 4;
  static constexpr size_t kTokens = 5;
  static constexpr size_t kMilliseconds = 6;
  // By inspect::Action.
  static constexpr size_t kFindings = 7;
  // By the status's first digit; 0 for no answer.
  static constexpr size_t kAnswers = kFindings + 3;
  static constexpr size_t kDurations = kAnswers + 6;
  // These three by Reason.
  static constexpr size_t kDenied = kDurations + kBounds.size() + 1;
  static constexpr size_t kStopped = kDenied + kReasonCount;
  static constexpr size_t kTurnedAway = kStopped + kReasonCount;
  using Totals = std::array<uint64_t, kTurnedAway + kReasonCount>;

  void count_allowed(const Trail& trail);
  void count_denied(const Trail& trail, Reason reason);
  // `denial` may be null.
  void count_result(const Trail& trail, const Denial* denial);
  void count_turned_away(Reason reason) { add(kTurnedAway + static_cast<size_t>(reason)); }

  void add_to(Totals& totals) const;

 private:
  // With one writer, no locked instruction is needed.
  void add(size_t place, uint64_t amount = 1) {
    counts_[place].store(counts_[place].load(std::memory_order_relaxed) + amount,
                         std::memory_order_relaxed);
  }
  void count_findings(const Trail& trail);

  std::array<std::atomic<uint64_t>, std::tuple_size_v<Totals>> counts_{};
};

}  // namespace exeat::gateway
