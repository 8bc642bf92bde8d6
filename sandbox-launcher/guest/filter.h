#pragma once

#include "base/result.h"

namespace exeat::launcher::guest {

// From here on, this process and all that it starts are kept from the parts of the host's kernel
// that no ordinary program needs.
Result<> filter_system_calls();

}  // namespace exeat::launcher::guest
