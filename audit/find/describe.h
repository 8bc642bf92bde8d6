#pragma once

#include <string>
#include <string_view>

namespace exeat::audit {

// A stored line as one line for a person, safe on a terminal: the time, a word for what happened,
// the sandbox, and the rest. A type that it does not know is shown member by member.
std::string describe(std::string_view line);

}  // namespace exeat::audit
