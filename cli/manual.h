#pragma once

#include <string>
#include <string_view>

#include "cli/command_tree.h"

namespace exeat::cli {

// What the build calls, to fill in packaging/exeat.1.in.
constexpr std::string_view kManualCommand = "__manual";

// The man page's sections OPTIONS and COMMANDS, in roff.
std::string manual_sections(const CommandTree& tree);

}  // namespace exeat::cli
