#pragma once

#include <string_view>
#include <vector>

#include "config/node.h"
#include "policy/packages.h"

namespace exeat::config {

// A profile's `packages`.
Result<std::vector<policy::PackageRules>> read_packages(const Node& section,
                                                        std::string_view file_name);

}  // namespace exeat::config
