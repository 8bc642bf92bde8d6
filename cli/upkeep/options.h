#pragma once

#include <string>

#include "cli/command_tree.h"
#include "cli/upkeep/commands.h"

namespace exeat::cli {

struct UpkeepOptions {
  AllowOptions allow;
  LearnOptions learn;
  ReplayOptions replay;
  AnswerOptions answer;
  TokenOptions token;
  ConsoleOptions console;
  std::string schema = "config";
  // For the commands that take nothing else.
  std::string word;
};

// `options` must outlive the tree's act().
void add_upkeep_commands(CommandTree& tree, UpkeepOptions& options);

}  // namespace exeat::cli
