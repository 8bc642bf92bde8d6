#pragma once

#include <span>

#include "base/embedded_file.h"

namespace exeat::audit {

// The style sheet of a report.
std::span<const EmbeddedFile> report_files();

}  // namespace exeat::audit
