#pragma once

#include "cli/command_tree.h"
#include "cli/launch/commands.h"

namespace exeat::cli {

struct AllLaunchOptions {
  LaunchOptions launch;
  ExecOptions exec;
  RemoveOptions remove;
  ImageOptions image;
  TwoWords words;
  CopyOptions copy;
  McpOptions mcp;
};

// `options` must outlive the tree. The first adds `run`, `image`, `snapshot` and `doctor`.
void add_run_commands(CommandTree& tree, AllLaunchOptions& options);
void add_lifecycle_commands(CommandTree& tree, CLI::App& sandbox, AllLaunchOptions& options);

}  // namespace exeat::cli
