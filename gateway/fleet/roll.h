#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "store/fleet.h"

namespace exeat::gateway {

// One that has not beaten for this long is not waited for, except to bind it.
constexpr Duration kLongestHearing{1000};

// Whether each of the others that is live has acted on this change. The second passes over those
// that have fallen silent.
bool binds_all(std::span<const store::MemberRow> members, const std::string& self, int64_t change);
bool is_heard(std::span<const store::MemberRow> members, const std::string& self, int64_t change);

// Finds the gateways whose grace has run out. It times them by the caller's own clock, from when it
// first saw their latest beat, which is after they began to count. So no two clocks need agree.
class Roll {
 public:
  // `now` is after `members` were read.
  void note(std::span<const store::MemberRow> members, Instant now);
  // After a lost connection, since the database may have lost beats.
  void forget() { sightings_.clear(); }

  bool is_overdue(const store::MemberRow& member, Instant now) const;

 private:
  struct Sighting {
    int64_t beats = 0;
    Instant since;
  };

  std::map<std::string, Sighting> sightings_;
};

}  // namespace exeat::gateway
