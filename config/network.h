#pragma once

#include <string_view>
#include <vector>

#include "config/node.h"
#include "config/snapshot.h"

namespace exeat::config {

// The `listen` section. `snapshot` has its profiles already.
Result<> read_listeners(const Node& section, Snapshot& snapshot);

// The `origins` section of the config in `folder`.
Result<Origins> read_origins(const Node& section, std::string_view folder);
Result<KeyPair> read_key_pair(const Node& node, std::string_view folder);

}  // namespace exeat::config
