#pragma once

#include <string>

#include "base/json.h"
#include "config/snapshot.h"

// What `exeat check` says of a profile's three legs.
namespace exeat::cli {

// A few indented lines, which name only the first rules of each leg.
std::string trifecta_text(const config::Profile& profile);
// With every rule.
json::object trifecta_json(const config::Profile& profile);

}  // namespace exeat::cli
