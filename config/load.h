#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "config/snapshot.h"

namespace exeat::config {

// An error in the file starts with "FILE:LINE: ".
Result<std::shared_ptr<const Snapshot>> load(const std::string& file);

// What load() would give as the revision, at a fraction of the cost.
Result<std::string> revision_of(const std::string& file);

// The commented config that `exeat init` writes.
std::string_view starter_text();

}  // namespace exeat::config
