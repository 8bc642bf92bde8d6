#include "gateway/control/traffic.h"

#include <chrono>
#include <numeric>

namespace exeat::gateway {
namespace {

void add(Traffic::Counts& to, const Traffic::Counts& more) {
  to = {to.allowed + more.allowed, to.approved + more.approved, to.observed + more.observed,
        to.denied + more.denied};
}

}  // namespace

Traffic::Traffic(EventLoop& loop, const Workers& workers)
    : workers_(workers), timer_(loop, [this] { sample(); }) {
  timer_.start(std::chrono::seconds(1));
}

void Traffic::sample() {
  timer_.start(std::chrono::seconds(1));
  const Counters::Totals totals = workers_.totals();
  const auto denials = std::span(totals).subspan(Counters::kDenied, kReasonCount);
  const Counts all{totals[Counters::kAllowed], totals[Counters::kApproved],
                   totals[Counters::kObserved],
                   std::accumulate(denials.begin(), denials.end(), uint64_t{0})};
  const Counts fresh{all.allowed - seen_.allowed, all.approved - seen_.approved,
                     all.observed - seen_.observed, all.denied - seen_.denied};
  seen_ = all;
  if (fresh.allowed + fresh.approved + fresh.observed + fresh.denied == 0) return;
  const WallTime now = std::chrono::floor<std::chrono::seconds>(wall_now());
  if (seconds_.empty() || seconds_.back().start != now) seconds_.push_back({now});
  add(seconds_.back().counts, fresh);
  if (seconds_.size() > static_cast<size_t>(kKept.count())) seconds_.pop_front();
}

std::vector<Traffic::Step> Traffic::steps(std::chrono::seconds length, size_t count) {
  sample();
  const WallTime now = wall_now();
  const WallTime first =
      now - now.time_since_epoch() % length - length * static_cast<int64_t>(count - 1);
  std::vector<Step> steps(count);
  for (size_t i = 0; i < count; ++i) steps[i].start = first + length * static_cast<int64_t>(i);
  for (const Step& second : seconds_) {
    const auto place = static_cast<size_t>((second.start - first) / length);
    if (second.start >= first && place < count) add(steps[place].counts, second.counts);
  }
  return steps;
}

}  // namespace exeat::gateway
