#include "gateway/fleet/roll.h"

#include <algorithm>

namespace exeat::gateway {
namespace {

bool lags(const store::MemberRow& member, const std::string& self, int64_t change) {
  return member.id != self && member.state == store::kLive && member.applied < change;
}

}  // namespace

bool binds_all(std::span<const store::MemberRow> members, const std::string& self, int64_t change) {
  return std::ranges::none_of(members, [&](const auto& each) { return lags(each, self, change); });
}

bool is_heard(std::span<const store::MemberRow> members, const std::string& self, int64_t change) {
  return std::ranges::none_of(members, [&](const store::MemberRow& each) {
    return lags(each, self, change) && each.silence < kLongestHearing;
  });
}

void Roll::note(std::span<const store::MemberRow> members, Instant now) {
  std::map<std::string, Sighting> next;
  for (const store::MemberRow& member : members) {
    if (member.state != store::kLive) continue;
    const auto known = sightings_.find(member.id);
    const bool is_same = known != sightings_.end() && known->second.beats == member.beats;
    next[member.id] = is_same ? known->second : Sighting{member.beats, now};
  }
  sightings_ = std::move(next);
}

bool Roll::is_overdue(const store::MemberRow& member, Instant now) const {
  const auto known = sightings_.find(member.id);
  // A little more, for clocks that run at different rates.
  return known != sightings_.end() &&
         now - known->second.since > member.grace + (member.grace / 100);
}

}  // namespace exeat::gateway
