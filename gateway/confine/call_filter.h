#pragma once

#include "base/result.h"

namespace exeat::gateway {

// From now on the process can make only the system calls that carrying traffic takes. False if the
// kernel has no seccomp to offer.
Result<bool> allow_only_calls_for_traffic();
// The same, but only those calls fail that lead to another process or to the kernel's odd corners.
Result<bool> forbid_calls_that_keys_never_need();

}  // namespace exeat::gateway
