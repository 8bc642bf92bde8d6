#include "cli/command_tree.h"

#include <CLI/CLI.hpp>

#include "base/file.h"

namespace exeat::cli {

CommandTree::CommandTree()
    : root_(std::make_unique<CLI::App>(
          "An egress gateway and credential broker for AI-agent sandboxes.", "exeat")) {
  add_common_options(*root_);
  root_->require_subcommand(1);
}

CommandTree::~CommandTree() = default;

void CommandTree::add_common_options(CLI::App& app) {
  app.add_option("--config", config_, "Use this config in place of the home's exeat.yaml")
      ->type_name("FILE");
  app.add_flag("--json", json_, "Report in JSON");
}

CLI::App& CommandTree::command(CLI::App& parent, const char* name, const char* help,
                               Action action) {
  CLI::App& added = *parent.add_subcommand(name, help);
  add_common_options(added);
  // The deepest command is called back first.
  added.callback([this, action = std::move(action)] {
    if (!action_) action_ = action;
  });
  return added;
}

CLI::App& CommandTree::group(const char* name, const char* help) const {
  return *root_->add_subcommand(name, help)->require_subcommand(1);
}

Result<int> CommandTree::act() const {
  Context context{.config_was_named = !config_.empty(), .json = json_};
  context.home = EXEAT_TRY(Home::from_environment());
  context.config_file = canonical_path(config_.empty() ? context.home.config() : config_);
  return action_(context);
}

}  // namespace exeat::cli
