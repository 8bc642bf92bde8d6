#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace exeat::config {

// A file as an editor saved it, as UTF-8 with no BOM and with LF line ends. Every line keeps its
// number. An error starts with "LINE: ".
Result<std::string> plain_text(std::string_view bytes);
// The same for YAML, which takes no tab as an indent.
Result<std::string> clean_text(std::string_view bytes);

}  // namespace exeat::config
