#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/proof/verify.h"
#include "store/fleet.h"

namespace exeat::audit {

struct MemberVerdict {
  // It has only an id if the store has lost it.
  store::MemberRow member;
  Verdict verdict;
};

struct FleetTerms {
  // The home whose own log the caller verifies. Its copy may be behind.
  std::string own_id;
  // A gateway that was last live longer ago than this may have expired.
  std::optional<Duration> retention;
};

// Verifies the copy of each gateway's log, one at a time in a temporary folder. A gateway that has
// fallen silent is a fault, and so is one of whose log the others have seen more than is there.
Result<std::vector<MemberVerdict>> verify_fleet(store::Fleet& fleet, Trust trust,
                                                const FleetTerms& terms);

// Holds a home's own log, which is sound by itself, to its sound copy. `own` was read later.
Result<std::optional<Fault>> compare_with_copy(const std::string& folder, const Verdict& own,
                                               const Verdict& copy);

// Why a reader cannot be sure to have all of its records; empty if it can.
std::string why_missing(const store::MemberRow& member);

}  // namespace exeat::audit
