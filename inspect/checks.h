#pragma once

#include <string_view>

#include "inspect/match.h"

namespace exeat::inspect {

// What a form or an expression cannot say about `match`: a checksum, or a look at its neighbours.
using Check = bool (*)(std::string_view text, Span match);

// By the name that config/detectors/ knows it under. Null if there is none.
Check find_check(std::string_view name);

}  // namespace exeat::inspect
