#pragma once

#include <span>

#include "base/embedded_file.h"

namespace exeat::config {

// config/presets/, config/detectors/ and config/schema.json.
std::span<const EmbeddedFile> preset_files();
std::span<const EmbeddedFile> detector_files();
std::span<const EmbeddedFile> schema_files();

}  // namespace exeat::config
