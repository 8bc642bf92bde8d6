#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "audit/search.h"

namespace exeat::audit {

// The conditions of a search, as people type them.

Result<std::string> parse_decision(std::string_view typed);
// A URL, a port or a wildcard would match nothing, which would look like an answer.
Result<std::string> parse_host(std::string_view typed);
// With commas between them.
Result<std::vector<std::string>> parse_types(std::string_view typed);

}  // namespace exeat::audit
