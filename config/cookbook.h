#pragma once

#include <memory>
#include <string_view>

#include "config/snapshot.h"

namespace exeat::config {

// The `secrets` section of `root`, with the recipes of the snapshot's credentials.
Result<std::shared_ptr<const vault::Cookbook>> read_cookbook(const Node& root,
                                                             const Snapshot& snapshot);

}  // namespace exeat::config
