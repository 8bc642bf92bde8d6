#pragma once

#include <span>

#include "base/result.h"
#include "config/embedded_files.h"
#include "inspect/catalogue.h"

namespace exeat::config {

// The detectors of config/detectors/. They live as long as the process.
Result<const inspect::Catalogue*> built_in_detectors();

Result<std::vector<inspect::CatalogueEntry>> read_detectors(std::span<const EmbeddedFile> files);

}  // namespace exeat::config
