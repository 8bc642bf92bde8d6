#pragma once

#include <string>
#include <string_view>

namespace exeat::audit {

// A record as an event of the Open Cybersecurity Schema Framework 1.8.0, on one line. The record
// itself is in `raw_data`, so nothing is lost and the chain can still be checked.
std::string as_ocsf(std::string_view line);

}  // namespace exeat::audit
