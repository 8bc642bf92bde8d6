#include "gateway/exchange/counters.h"

#include <algorithm>

namespace exeat::gateway {

void Counters::count_allowed(const Trail& trail) {
  if (!trail.approved_by.empty()) return add(kApproved);
  add(trail.is_observed ? kObserved : kAllowed);
}

void Counters::count_denied(const Trail& trail, Reason reason) {
  add(kDenied + static_cast<size_t>(reason));
  count_findings(trail);
}

void Counters::count_result(const Trail& trail, const Denial* denial) {
  const int64_t took = trail.duration.count();
  add(kBytesSent, trail.bytes_sent);
  add(kBytesReceived, trail.bytes_received);
  add(kTokens, trail.tokens);
  add(kMilliseconds, took);
  add(kDurations + (std::ranges::lower_bound(kBounds, took) - kBounds.begin()));
  add(kAnswers + std::min(trail.status / 100, 5));
  if (denial != nullptr) add(kStopped + static_cast<size_t>(denial->reason));
  count_findings(trail);
}

void Counters::count_findings(const Trail& trail) {
  for (const inspect::Finding& finding : trail.findings) {
    add(kFindings + static_cast<size_t>(finding.action), finding.count);
  }
}

void Counters::add_to(Totals& totals) const {
  for (size_t i = 0; i < totals.size(); ++i) {
    totals[i] += counts_[i].load(std::memory_order_relaxed);
  }
}

}  // namespace exeat::gateway
