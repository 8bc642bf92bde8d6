#pragma once

#include <cstdint>
#include <string>

#include "audit/log.h"

namespace exeat::audit {

// The last record of `log` that the sink has delivered. If that is in any doubt it is 0, since to
// send a record twice does less harm than to miss it.
uint64_t saved_position(const Log& log, const std::string& sink);
Result<> save_position(const Log& log, const std::string& sink, uint64_t seq);
// For a log that was found to end at `end`, before anything is added. If it was cut, new records
// take the numbers of ones that were delivered.
Result<> rewind_positions(const std::string& folder, const Head& end);

}  // namespace exeat::audit
