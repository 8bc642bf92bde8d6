#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "config/snapshot.h"
#include "store/store.h"

namespace exeat::config {

// What changes a profile's rules while its file stays as it is: time, `exeat allow`, and approvals
// that hold for a sandbox.

// The values of store::RuleRow::kind. The text of the second is a policy::quote() of an `ask`, and
// that of the third an outlet_of().
constexpr std::string_view kAddedAllow = "allow";
constexpr std::string_view kApprovedAsk = "ask";
constexpr std::string_view kApprovedOutlet = "outlet";

std::string outlet_of(Scheme scheme, const Authority& authority);

// The rule of a kAddedAllow row, under this profile.
Result<policy::Rule> added_rule(const store::RuleRow& row, const Profile& profile,
                                const Credentials& configured);

// `base` at `now`, with those of `rows` that are for all its sandboxes or for `sandbox_id`. It is
// `base` itself if nothing changes. A row that no longer fits the config allows nothing.
std::shared_ptr<const Profile> amend(const std::shared_ptr<const Profile>& base,
                                     std::span<const store::RuleRow> rows,
                                     std::string_view sandbox_id, const Credentials& configured,
                                     WallTime now);

// When the next rule of the file expires.
std::optional<WallTime> next_expiry(const Snapshot& snapshot, WallTime now);

}  // namespace exeat::config
