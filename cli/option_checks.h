#pragma once

#include <string>

namespace exeat::cli {

// Each says what is wrong with an option's value, or gives nothing.

std::string duration_fault(const std::string& text);
std::string overlap_fault(const std::string& text);
std::string mark_fault(const std::string& list);
std::string label_fault(const std::string& text);

}  // namespace exeat::cli
