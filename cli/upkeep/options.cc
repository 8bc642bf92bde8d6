#include "cli/upkeep/options.h"

#include <CLI/CLI.hpp>

#include "cli/completion.h"
#include "cli/option_checks.h"
#include "cli/shared_options.h"

namespace exeat::cli {
namespace {

void add_ttl(CLI::App& app, std::string& ttl) {
  app.add_option("--ttl", ttl, "End it after this long")
      ->type_name("DURATION")
      ->check(CLI::Validator(duration_fault, ""));
}

void add_past_options(CLI::App& app, PastOptions& options) {
  app.add_option("--profile", options.profile, "Only the requests of this profile");
  app.add_option("--sandbox", options.sandbox, "Only those of this sandbox, by id or name");
  app.add_option("--since", options.since, "Such as 15m, yesterday or 2026-01-31T09:30Z");
}

void add_rule_commands(CommandTree& tree, UpkeepOptions& all) {
  AllowOptions& options = all.allow;
  CLI::App& app =
      tree.command(tree.root(), "allow", "Add a rule, live at once, without changing the config",
                   with(allow, options));
  CLI::Option_group& what = *app.add_option_group("What to allow");
  what.add_option("rule", options.rule, "Such as 'GET example.com/docs/**'");
  what.add_option("--from", options.from,
                  "The id of a denied request: just its method, host and path")
      ->type_name("REQUEST_ID");
  what.require_option(1);
  CLI::Option* const profile = app.add_option(
      "--profile", options.profile, "For this profile (default: the request's, or else default)");
  app.add_option("--sandbox", options.sandbox, "For this one sandbox, and only while it lasts")
      ->excludes(profile);
  add_ttl(app, options.ttl);
  app.add_option("--credential", options.credential, "Send this credential with what it allows");
  add_mark_option(app, options.marks, "Give these marks to a sandbox that uses it");
  app.add_flag("--dry-run", options.dry_run, "Only show the rule");

  CLI::App& rules =
      tree.group("rules", "What `allow` has added, and approvals that hold for a sandbox");
  tree.command(rules, "list", "List them", rules_list);
  tree.command(rules, "rm", "Remove one, and end the streams that need it",
               with(rules_remove, all.word))
      .add_option("id", all.word)
      ->required();

  CLI::App& learning = tree.command(tree.root(), "learn", "Turn the log into a short list of rules",
                                    with(learn, all.learn));
  add_past_options(learning, all.learn.past);
  learning.add_flag("--denied", all.learn.takes_denied,
                    "Take in the requests that were denied for want of a rule");
  learning.add_flag("--new", all.learn.only_new, "Only what the config does not allow yet");
  learning.add_flag("--no-presets", all.learn.without_presets,
                    "Write rules even where a preset fits");

  CLI::App& again =
      tree.command(tree.root(), "replay", "Show which past decisions a config would change",
                   with(replay, all.replay));
  again.add_option("file", all.replay.file,
                   "The new config (default: the home's, as it is on disk)");
  add_past_options(again, all.replay.past);
  again.add_flag("--exit-code", all.replay.fails_on_change, "Exit with 1 if any would change");
}

void add_approval_commands(CommandTree& tree, AnswerOptions& options) {
  CLI::App& approvals =
      tree.command(tree.root(), "approvals", "Requests that wait for a yes; by itself, lists them",
                   approvals_list);
  approvals.require_subcommand(0, 1);
  tree.command(approvals, "list", "List them", approvals_list);
  CLI::App& show = tree.command(approvals, "show", "Show all of one that can be shown",
                                with(approvals_show, options));
  CLI::App& approve =
      tree.command(approvals, "approve", "Let one go", with(approvals_approve, options));
  CLI::App& deny = tree.command(approvals, "deny", "Refuse one", with(approvals_deny, options));
  for (CLI::App* const app : {&show, &approve, &deny}) {
    app->add_option("id", options.id, "The request's id")->required();
  }
  approve.add_flag("--for-sandbox", options.for_sandbox,
                   "Also let this sandbox's later requests pass the rules that held it");
  deny.add_option("--message", options.message, "Tell the agent this");
}

void add_access_commands(CommandTree& tree, UpkeepOptions& all) {
  CLI::App& token = tree.group("token", "Tokens for the control API over TCP");
  CLI::App& create = tree.command(token, "create", "Make a token, and print it this once",
                                  with(token_create, all.token));
  create.add_option("name", all.token.name, "What the log calls its holder")->required();
  create.add_option("--role", all.token.role, "What it may do")
      ->required()
      ->transform(CLI::IsMember({"admin", "launcher", "approver", "auditor"}, CLI::ignore_case));
  add_ttl(create, all.token.ttl);
  tree.command(token, "list", "List tokens", token_list);
  tree.command(token, "rm", "Remove a token, and end its streams", with(token_remove, all.word))
      .add_option("name", all.word)
      ->required();

  CLI::App& page = tree.command(tree.root(), "console", "Open the web console, until Ctrl-C",
                                with(console, all.console));
  page.add_option("--port", all.console.port, "On this port of 127.0.0.1 (default: any)");
  page.add_flag("--no-browser", all.console.opens_no_browser, "Only print the link");

  tree.command(tree.root(), "schema", "Print the config's JSON Schema, or the API's OpenAPI file",
               with(print_schema, all.schema))
      .add_option("which", all.schema)
      ->transform(CLI::IsMember({"config", "api"}, CLI::ignore_case))
      ->capture_default_str();
  tree.command(tree.root(), "completion", "Print the script that completes commands in a shell",
               with(print_completion, all.word))
      .add_option("shell", all.word)
      ->required()
      ->transform(CLI::IsMember({"bash", "zsh", "fish"}, CLI::ignore_case));
}

}  // namespace

void add_upkeep_commands(CommandTree& tree, UpkeepOptions& options) {
  add_rule_commands(tree, options);
  add_approval_commands(tree, options.answer);
  add_access_commands(tree, options);
}

}  // namespace exeat::cli
