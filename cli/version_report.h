#pragma once

#include <string>

namespace exeat::cli {

// "exeat VERSION", then a line for each library. There is no final line end.
std::string version_report();

}  // namespace exeat::cli
