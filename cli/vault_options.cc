#include "cli/vault_options.h"

#include <CLI/CLI.hpp>

#include "cli/option_checks.h"

namespace exeat::cli {
namespace {

void add_secret_commands(CommandTree& tree, VaultOptions& options) {
  CLI::App& secret = tree.group("secret", "Values in the vault");
  CLI::App& set =
      tree.command(secret, "set", "Store a value from standard input or a hidden prompt",
                   with(secret_set, options.secret));
  tree.command(secret, "list", "List names and versions, never values", secret_list);
  CLI::App& remove = tree.command(secret, "rm", "Remove a secret with all its versions",
                                  with(secret_remove, options.secret));
  CLI::App& history = tree.command(secret, "history", "List a secret's versions",
                                   with(secret_history, options.secret));
  CLI::App& rollback = tree.command(secret, "rollback", "Go back to an earlier value",
                                    with(secret_roll_back, options.secret));
  set.add_option("--expires", options.secret.expires, "Stop sending it then; a date, or a duration")
      ->type_name("WHEN");
  rollback.add_option("--to", options.secret.version,
                      "The version (default: the one before the newest)");
  for (CLI::App* const app : {&set, &remove, &history, &rollback}) {
    app->add_option("name", options.secret.name)->required();
    app->add_option("--user", options.secret.user, "The person whose secret it is");
  }

  CLI::App& app = tree.command(secret, "import", "Store the values of a .env file",
                               with(secret_import, options.import));
  app.add_option("file", options.import.file, "The file, or - for standard input")->required();
  app.add_option("--user", options.import.user, "The person whose secrets they are");
  app.add_option("--only", options.import.only, "Take only these, perhaps under other names")
      ->type_name("VARIABLE[=SECRET],...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--dry-run", options.import.dry_run, "Show what would be stored");
}

void add_whole_vault_commands(CommandTree& tree, VaultOptions& options) {
  CLI::App& vault = tree.group("vault", "The vault as a whole");
  tree.command(vault, "rotate-key", "Put every secret under a new master key", vault_rotate_key);
  tree.command(vault, "backup", "Write an encrypted backup", with(vault_back_up, options.word))
      .add_option("file", options.word)
      ->required();
  tree.command(vault, "restore", "Make a home's vault from a backup",
               with(vault_restore, options.word))
      .add_option("file", options.word)
      ->required();
}

void add_store_commands(CommandTree& tree, VaultOptions& options) {
  CLI::App& store = tree.group("store", "Where the state is kept, and the gateways that share it");
  tree.command(store, "status", "Show the store and its gateways", store_status);
  tree.command(store, "migrate", "Move this home's vault.db to PostgreSQL",
               with(store_migrate, options.word))
      .add_option("url,--to", options.word, "The database (default: the config's `store`)");
  tree.command(store, "retire", "Say that a gateway is gone for good",
               with(store_retire, options.word))
      .add_option("gateway", options.word, "Its id")
      ->required();
}

void add_credential_commands(CommandTree& tree, VaultOptions& options) {
  CLI::App& sign_in = tree.command(tree.root(), "login", "Sign in for an OAuth credential",
                                   with(login, options.login));
  sign_in.add_option("credential", options.login.credential)->required();
  sign_in.add_option("--user", options.login.user,
                     "The person who signs in, for a personal credential");
  sign_in.add_flag("--device", options.login.by_device, "Enter a code on any device");

  CLI::App& app = tree.command(tree.root(), "grant", "Let a sandbox use a credential for a while",
                               with(grant, options.grant));
  app.add_option("credential", options.grant.credential)->required();
  app.add_option("--sandbox", options.grant.sandbox, "Its id or name")->required();
  app.add_option("--for", options.grant.time, "For this long")
      ->type_name("DURATION")
      ->check(CLI::Validator(duration_fault, ""));
  app.add_option("--uses", options.grant.uses, "For this many requests");
  app.footer("With a command after --, for as long as that runs. It covers the whole sandbox.");
  CLI::App& grants = tree.group("grants", "Grants that are open");
  tree.command(grants, "list", "List them", grants_list);
  tree.command(grants, "close", "Close one, open streams included",
               with(grants_close, options.word))
      .add_option("id", options.word)
      ->required();
}

}  // namespace

void add_vault_commands(CommandTree& tree, VaultOptions& options) {
  add_secret_commands(tree, options);
  add_whole_vault_commands(tree, options);
  add_store_commands(tree, options);
  add_credential_commands(tree, options);
}

}  // namespace exeat::cli
