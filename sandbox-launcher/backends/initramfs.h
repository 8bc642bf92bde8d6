#pragma once

#include <string>

#include "base/result.h"
#include "sandbox-launcher/images/image.h"

namespace exeat::launcher {

// A cpio archive with the guest agent as /init, beside the image's kernel modules.
Result<std::string> make_initramfs(const Image& image);

}  // namespace exeat::launcher
