#pragma once

#include <string_view>

#include "inspect/layers/search.h"

namespace exeat::inspect {

// Most methods, names and paths have no escape, no run of digits and no room for an archive. Of
// such a whole text it gives what a Stack would, without the cost of making one. Else it does
// nothing, and gives false.
bool scan_if_plain(const SearchTerms& terms, std::string_view text, Sightings& sightings);

}  // namespace exeat::inspect
