#pragma once

#include <span>

#include "base/embedded_file.h"

namespace exeat::admin {

// admin/console/ and admin/openapi.json.
std::span<const EmbeddedFile> console_files();
std::span<const EmbeddedFile> description_files();

}  // namespace exeat::admin
