#pragma once

#include <string>
#include <string_view>

namespace exeat::audit {

// Rows of RFC 4180, with their line ends, in which no cell is a formula.
std::string csv_heading();
std::string csv_row(std::string_view line);

std::string csv_cell(std::string_view text);

}  // namespace exeat::audit
