#pragma once

#include <vector>

#include "config/audit_settings.h"
#include "config/node.h"
#include "vault/broker/recipe.h"

namespace exeat::config {

Result<std::vector<Sink>> read_sinks(const Node& section, std::string_view folder,
                                     const vault::Cookbook& cookbook);

}  // namespace exeat::config
