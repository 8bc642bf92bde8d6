#pragma once

#include <memory>

#include "sandbox-launcher/backends/backend.h"

namespace exeat::launcher {

// Firecracker, with the kernel of `boot`.
std::unique_ptr<Backend> firecracker_backend(Backend::Traits traits, Blueprint blueprint,
                                             Image boot);

}  // namespace exeat::launcher
