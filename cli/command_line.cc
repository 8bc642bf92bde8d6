// The commands and their options. CLI11 is slow to compile, so few files include it.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include <functional>

#include "base/diagnostics.h"
#include "base/file.h"
#include "cli/audit/options.h"
#include "cli/command_tree.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/launch/options.h"
#include "cli/manual.h"
#include "cli/option_checks.h"
#include "cli/output.h"
#include "cli/shared_options.h"
#include "cli/upkeep/options.h"
#include "cli/vault_options.h"
#include "cli/version_report.h"

namespace exeat::cli {
namespace {

// An empty value is most likely a variable that was not set, and must not mean "no limit".
void refuse_empty_values(CLI::App& app) {
  const auto is_given = [](const std::string& value) { return value.empty() ? "it is empty" : ""; };
  for (CLI::Option* const option : app.get_options()) {
    if (option->get_expected_min() > 0) option->check(CLI::Validator(is_given, ""));
  }
  for (CLI::App* const below : app.get_subcommands({})) refuse_empty_values(*below);
}

class CommandLine : CommandTree {
 public:
  CommandLine() {
    app_.set_version_flag("--version", version_report,
                          "Print the versions of exeat and its libraries");
    add_gateway_commands();
    add_run_commands(*this, launch_);
    add_vault_commands(*this, vault_);
    add_sandbox_commands();
    add_config_commands();
    add_upkeep_commands(*this, upkeep_);
    add_inspection_commands();
    add_audit_commands(*this, audit_);
    refuse_empty_values(app_);
  }

  int run(int argc, char** argv) {
    if (argc > 1 && argv[1] == kCompleteCommand) return complete(*this, {argv + 2, argv + argc});
    if (argc > 1 && argv[1] == kManualCommand) {
      return print(manual_sections(*this)) ? kSuccess : kFailure;
    }
    // What follows -- is another program's command, which must not be read as ours.
    char** const end = argv + argc;
    char** const dashes = std::find(argv, end, std::string_view("--"));
    if (dashes != end) command_ = {dashes + 1, end};
    vault_.grant.command = launch_.launch.command = launch_.exec.command = command_;
    try {
      app_.parse(static_cast<int>(dashes - argv), argv);
      check_command(dashes != end);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      return refuse_usage(error);
    }
    const Result<int> status = act();
    if (status) return *status;
    report(status.error().message);
    return command_.empty() ? kFailure : kRunFailure;
  }

 private:
  void check_command(bool has_dashes) const {
    const bool grants = app_.got_subcommand("grant");
    const bool has_no_end = vault_.grant.time.empty() && !vault_.grant.uses;
    const bool executes = app_.get_subcommand("sandbox")->got_subcommand("exec");
    if (!grants && !executes && !app_.got_subcommand("run")) {
      if (!command_.empty()) {
        throw CLI::ValidationError(
            "only `run`, `sandbox exec` and `grant` take a command after --");
      }
    } else if (command_.empty() && (!grants || has_dashes)) {
      throw CLI::ValidationError("the command is missing; put it after --");
    } else if (command_.empty() && has_no_end) {
      throw CLI::ValidationError("a grant needs an end: --for, --uses, or a command after --");
    }
  }

  void add_gateway_commands() {
    command(app_, "init", "Make the CA, the vault and a commented config", init);
    command(app_, "serve", "Run the gateway. SIGHUP reloads, SIGTERM drains", with(serve, serve_))
        .add_flag("--on-demand", serve_.on_demand)
        ->group("");
    command(app_, "reload", "Apply the config, and return once it is live", reload);
    CLI::App& ca = command(app_, "ca", "Print the CA certificates to trust", print_ca);
    command(ca, "rotate", "Make the next CA, which takes over after an overlap",
            with(rotate_ca, overlap_))
        .add_option("--overlap", overlap_, "How long the present CA goes on signing")
        ->type_name("DURATION")
        ->capture_default_str()
        ->check(CLI::Validator(overlap_fault, ""));
  }

  void add_sandbox_commands() {
    CLI::App& sandbox = group("sandbox", "Long-lived sandboxes, and those that run elsewhere");
    add_lifecycle_commands(*this, sandbox, launch_);
    CLI::App& add = command(sandbox, "register",
                            "Admit a sandbox that runs elsewhere; prints its token and variables",
                            with(sandbox_register, register_));
    CLI::App& env =
        command(sandbox, "env", "Print the variables for a sandbox behind a transparent listener",
                with(sandbox_env, register_));
    for (CLI::App* const app : {&add, &env}) {
      app->add_option("--profile", register_.profile,
                      "The profile to run under (default: default)");
      app->add_option("--format", register_.format,
                      "json (the default), shell for eval, or docker for --env-file")
          ->type_name("FORMAT");
      app->add_option("--ca-path", register_.ca_path, "Where the sandbox finds ca-bundle.pem")
          ->type_name("FILE");
    }
    add_identity_options(add, {register_.name, register_.user, register_.marks, register_.labels});
    add.add_option("--ttl", register_.ttl, "Revoke it after this long")
        ->type_name("DURATION")
        ->check(CLI::Validator(duration_fault, ""));
    add.add_option("--proxy-address", register_.proxy_address,
                   "Where the sandbox finds the gateway")
        ->type_name("HOST[:PORT]");
    command(sandbox, "list", "List sandboxes", sandbox_list);
    command(sandbox, "revoke", "Cut a sandbox off, open streams included",
            with(sandbox_revoke, word_))
        .add_option("id", word_, "Its id or name")
        ->required();
  }

  void add_config_commands() {
    command(app_, "check", "Validate the config, and try its examples", check);
    CLI::App& app =
        command(app_, "explain", "Say which rule decides a request; exit 0 only for allow",
                with(explain, explain_));
    app.add_option("--profile", explain_.profile, "The profile to ask (default: default)");
    add_preset_option(app, explain_.presets);
    add_mark_option(app, explain_.marks, "Ask for a sandbox that has these marks");
    app.add_option("method", explain_.method)->required();
    app.add_option("url", explain_.url)->required();
    command(app_, "presets", "List the presets, or show one's rules and the reasons for them",
            with(show_presets, word_))
        .add_option("name", word_);
  }

  void add_inspection_commands() {
    command(app_, "detectors", "List what inspection looks for, and its default actions",
            show_detectors);
    CLI::App& app = command(app_, "scan", "Inspect files as the gateway would; exit 0 if all pass",
                            with(scan, scan_));
    app.add_option("--profile", scan_.profile, "Use this profile's detectors (default: default)");
    app.add_option("--direction", scan_.direction,
                   "Read them as a request (the default) or a response")
        ->transform(CLI::IsMember({"request", "response"}, CLI::ignore_case));
    app.add_option("file", scan_.paths, "Files, folders, or - for standard input")->required();
  }

  int refuse_usage(const CLI::ParseError& error) const {
    std::string path = "exeat";
    const CLI::App* deepest = &app_;
    while (!deepest->get_subcommands().empty()) {
      deepest = deepest->get_subcommands().front();
      path += ' ' + deepest->get_name();
    }
    const std::vector<std::string> extras = app_.remaining(true);
    std::string cause = error.what();
    if (!extras.empty()) cause = fmt::format("'{}' is not known here", extras.front());
    // What follows the name is most likely the value, which must not be echoed.
    if (!extras.empty() && path == "exeat secret set") cause = "give the value on standard input";
    if (!extras.empty() &&
        (path == "exeat run" || path == "exeat grant" || path == "exeat sandbox exec") &&
        !extras.front().starts_with('-')) {
      cause = "put -- before the command";
    }
    report(fmt::format("{}; see `{} --help`", cause, path));
    return kBadUsage;
  }

  CLI::App& app_ = root();
  std::vector<std::string> command_;
  ServeOptions serve_;
  std::string overlap_ = "7d";
  AllLaunchOptions launch_;
  VaultOptions vault_;
  UpkeepOptions upkeep_;
  // For the commands that take nothing else.
  std::string word_;
  RegisterOptions register_;
  ExplainOptions explain_;
  ScanOptions scan_;
  AuditOptions audit_;
};

}  // namespace

int run_command_line(int argc, char** argv) { return CommandLine().run(argc, argv); }

}  // namespace exeat::cli
