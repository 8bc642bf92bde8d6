#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/node.h"
#include "config/snapshot.h"

namespace exeat::config {

// The `examples` of each member of the `profiles` section.
Result<std::vector<Example>> read_examples(const Node& profiles, std::string_view file_name);

// A line for each example that its profile decides otherwise, as if that enforced its rules.
std::vector<std::string> failed_examples(const Snapshot& snapshot, WallTime now);

}  // namespace exeat::config
