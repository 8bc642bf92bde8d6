#pragma once

#include <string>
#include <vector>

#include "cli/command_tree.h"

// Options that several commands have.
namespace exeat::cli {

void add_preset_option(CLI::App& app, std::vector<std::string>& presets);
void add_mark_option(CLI::App& app, std::vector<std::string>& marks, const char* help);

struct IdentityOptions {
  std::string& name;
  std::string& user;
  std::vector<std::string>& marks;
  std::vector<std::string>& labels;
};
void add_identity_options(CLI::App& app, const IdentityOptions& options);

}  // namespace exeat::cli
