#pragma once

#include <memory>

#include "base/result.h"
#include "sandbox-launcher/backends/backend.h"

// The back ends whose guests are processes of the host. Each may first unpack the image.
namespace exeat::launcher {

Result<std::unique_ptr<Backend>> gvisor_backend(const Blueprint& blueprint);
Result<std::unique_ptr<Backend>> bubblewrap_backend(const Blueprint& blueprint);

}  // namespace exeat::launcher
