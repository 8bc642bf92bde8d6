#pragma once

#include "gateway/denial.h"
#include "policy/decision.h"

namespace exeat::gateway {

// For a request that may not go.
Denial denial_for(const policy::Decision& decision, std::string_view request_id);
// `bar` is from RuleSet::bar_to_tunnel().
Denial barred_from_tunnel(const policy::Rule& bar);

}  // namespace exeat::gateway
