#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/clock.h"

namespace exeat {

// From the kernel's generator. Stops the process if that fails.
void fill_random(std::span<char> bytes);
std::string random_bytes(size_t count);

// A ULID: 26 characters that sort by time. Unique, but no secret.
std::string new_id(WallTime now);
// The `now` of one. Absent if `id`, in capitals, is none.
std::optional<WallTime> time_in_id(std::string_view id);

}  // namespace exeat
