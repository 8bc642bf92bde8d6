#pragma once

#include <string>

#include "cli/command_tree.h"
#include "cli/commands.h"

namespace exeat::cli {

struct VaultOptions {
  SecretOptions secret;
  ImportOptions import;
  LoginOptions login;
  GrantOptions grant;
  // For the commands that take nothing else.
  std::string word;
};

// The commands on secrets, the vault, sign-ins and grants. `options` must outlive the tree's act().
void add_vault_commands(CommandTree& tree, VaultOptions& options);

}  // namespace exeat::cli
