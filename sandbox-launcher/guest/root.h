#pragma once

#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/guest/system.h"

namespace exeat::launcher::guest {

// Makes the image the root, under an overlay that keeps changes on the sandbox's own disk. Returns
// the control group that commands go into; none where the kernel is the host's.
Result<UniqueFd> enter_image(const Setup& setup);

}  // namespace exeat::launcher::guest
