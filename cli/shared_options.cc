#include "cli/shared_options.h"

#include <CLI/CLI.hpp>

#include "cli/option_checks.h"

namespace exeat::cli {

void add_preset_option(CLI::App& app, std::vector<std::string>& presets) {
  app.add_option("--preset", presets, "Also allow what these presets do; see `exeat presets`")
      ->type_name("NAME,...")
      ->allow_extra_args(false);
}

void add_mark_option(CLI::App& app, std::vector<std::string>& marks, const char* help) {
  app.add_option("--mark", marks, help)
      ->type_name("private|untrusted,...")
      ->allow_extra_args(false)
      ->check(CLI::Validator(mark_fault, ""));
}

void add_identity_options(CLI::App& app, const IdentityOptions& options) {
  app.add_option("--name", options.name, "A name for the sandbox");
  app.add_option("--user", options.user,
                 "The person it works for, whose personal credentials it gets");
  add_mark_option(app, options.marks,
                  "Start with these marks; with both, only safe outlets are open");
  app.add_option("--label", options.labels, "A note for searches; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->check(CLI::Validator(label_fault, ""));
}

}  // namespace exeat::cli
