#pragma once

#include <string_view>
#include <utility>

#include "base/clock.h"
#include "base/result.h"

namespace exeat::audit {

// A moment as people type it: 15m, "2h ago", 2026-01-31, "2026-01-31 09:30", RFC 3339, 09:30,
// today, "yesterday 6pm", "last Tuesday", "31 Jan", now. A time that names no zone is local.
Result<WallTime> parse_since(std::string_view text, WallTime now);

// The same, but a day with no time of day means its end.
Result<WallTime> parse_until(std::string_view text, WallTime now);
// Fails unless it is a day with no time of day. Gives its start and its end.
Result<std::pair<WallTime, WallTime>> parse_day(std::string_view text, WallTime now);

}  // namespace exeat::audit
