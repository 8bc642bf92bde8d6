#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/command_tree.h"

namespace exeat::cli {

// What the scripts call, with the words after `exeat` up to the one that is being typed.
constexpr std::string_view kCompleteCommand = "__complete";

Result<int> print_completion(const Context& context, const std::string& shell);

// Prints a candidate on each line. With none, the shell offers files.
int complete(const CommandTree& tree, std::span<char* const> words);

}  // namespace exeat::cli
