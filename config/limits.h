#pragma once

#include <string>

#include "config/node.h"
#include "config/snapshot.h"

namespace exeat::config {

// A profile's `limits`.
Result<Limits> read_limits(const Node& node);

// The `limits` of a rule or a preset. Null if there are none. `owner` is as in policy::Quotas.
Result<policy::QuotasPointer> read_rule_limits(const Node& node, const std::string& owner);

}  // namespace exeat::config
