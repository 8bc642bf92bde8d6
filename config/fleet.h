#pragma once

#include <optional>
#include <string_view>

#include "config/node.h"
#include "config/snapshot.h"

// The keys `store` and `central`. Paths are relative to `folder`.
namespace exeat::config {

Result<StoreSettings> read_store(const Node& section, std::string_view folder);
// Fails if `root` has a key that a launcher would ignore.
Result<std::optional<Central>> read_central(const Node& root, std::string_view folder);

}  // namespace exeat::config
