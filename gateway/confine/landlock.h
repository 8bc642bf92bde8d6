#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace exeat::gateway {

// From now on this thread, and those that it starts, can reach no file, bind no TCP port, and reach
// no process that is not as confined. It does as much of that as the kernel can.
Result<> lock_out_of_everything();
// The same for running any file, and for changing one outside these folders.
Result<> lock_out_of_writing(const std::vector<std::string>& but_for);

}  // namespace exeat::gateway
