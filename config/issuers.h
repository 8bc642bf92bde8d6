#pragma once

#include <vector>

#include "config/snapshot.h"

namespace exeat::config {

// The `issuers` section. `snapshot` has its profiles and listeners already.
Result<std::vector<Issuer>> read_issuers(const Node& section, const Snapshot& snapshot);

}  // namespace exeat::config
