#pragma once

#include <span>
#include <string_view>

namespace exeat::config {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

// The YAML files of config/presets/ and config/detectors/ as they were at build time, by name.
std::span<const EmbeddedFile> preset_files();
std::span<const EmbeddedFile> detector_files();

}  // namespace exeat::config
