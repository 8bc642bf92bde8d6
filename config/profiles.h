#pragma once

#include <string_view>

#include "config/credentials.h"
#include "config/node.h"
#include "config/snapshot.h"

namespace exeat::config {

// The `profiles` section, and the default profile if that lacks it.
Result<Profiles> read_profiles(const Node& section, const Snapshot& snapshot,
                               const std::vector<Canary>& canaries, std::string_view file_name);

}  // namespace exeat::config
