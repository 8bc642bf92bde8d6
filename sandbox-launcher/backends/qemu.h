#pragma once

#include <memory>

#include "sandbox-launcher/backends/backend.h"

namespace exeat::launcher {

// QEMU's microvm machine, with the kernel of `boot`.
std::unique_ptr<Backend> qemu_backend(Backend::Traits traits, Blueprint blueprint, Image boot);

}  // namespace exeat::launcher
