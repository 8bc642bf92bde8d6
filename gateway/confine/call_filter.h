#pragma once

#include "base/result.h"

namespace exeat::gateway {

// From now on the process can make only the system calls that carrying traffic takes. False if the
// kernel has no seccomp to offer.
Result<bool> allow_only_calls_for_traffic();

}  // namespace exeat::gateway
