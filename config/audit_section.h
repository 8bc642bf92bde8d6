#pragma once

#include "config/audit_settings.h"
#include "config/node.h"
#include "policy/capture.h"
#include "vault/broker/recipe.h"

namespace exeat::config {

Result<AuditSettings> read_audit(const Node& section, std::string_view folder,
                                 const vault::Cookbook& cookbook);

// The key `capture` of a rule or a profile.
Result<policy::Capture> read_capture(const Node& owner);

}  // namespace exeat::config
