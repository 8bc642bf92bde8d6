#include "cli/audit/options.h"

#include <CLI/CLI.hpp>

namespace exeat::cli {

namespace {

// The conditions that a request and its result meet alike.
void add_scope_options(CLI::App& app, audit::QueryText& query) {
  app.add_option("--sandbox", query.sandbox, "An id or a name");
  app.add_option("--user", query.user, "The records of this user, and of the user's sandboxes");
  app.add_option("--label", query.labels,
                 "The records of sandboxes with this label; may be repeated")
      ->type_name("NAME[=VALUE]")
      ->allow_extra_args(false);
  app.add_option("--host", query.host);
  app.add_option("--since", query.since, "Such as 15m, yesterday or 2026-01-31T09:30Z")
      ->type_name("TIME");
  app.add_option("--until", query.until, "Likewise; a day by itself means its end")
      ->type_name("TIME");
  app.add_option("--on", query.on, "One whole day, such as 'last Tuesday' or 2026-01-31")
      ->type_name("DAY");
}

void add_query_options(CLI::App& app, audit::QueryText& query) {
  add_scope_options(app, query);
  app.add_option("--credential", query.credential, "By its name in the config");
  app.add_option("--decision", query.decision,
                 "allow, deny, or observed for what only `mode: observe` let through");
  app.add_option("--type", query.type, "Such as request or approval")->type_name("TYPE,...");
  app.add_option("--id", query.id, "Of a request or a command");
  app.add_option("--text", query.text, "Anywhere in the record");
}

void add_local_flag(CLI::App& app, bool& is_local) {
  app.add_flag("--local", is_local, "In a fleet: only this home's own log, without the database");
}

void add_trust_options(CLI::App& app, TrustOptions& trust) {
  app.add_option("--key", trust.key_files,
                 "The public key that must have signed (default for the home's log: its audit.pub)")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_option("--witness", trust.witness_files,
                 "Checkpoints that a witness has kept, one to a line")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void add_evidence_commands(CommandTree& tree, CLI::App& audit, AuditOptions& all) {
  CLI::App& verify =
      tree.command(audit, "verify", "Prove that the log is whole", with(audit_verify, all.verify));
  verify.add_option(
      "path", all.verify.path,
      "A copy of the log's folder, a bundle or a sealed segment (default: the home's log)");
  add_trust_options(verify, all.verify.trust);
  add_local_flag(verify, all.verify.is_local);
  tree.command(audit, "key", "Print the public key that verifies the log", audit_key);

  EvidenceOptions& options = all.evidence;
  CLI::App& exporting = tree.command(
      audit, "export", "Write a period as a bundle that verifies on its own, or as CSV",
      with(audit_export, options));
  exporting
      .add_option("--format", options.format,
                  "By default a bundle, or CSV for a file that ends in .csv")
      ->transform(CLI::IsMember({"bundle", "csv", "ocsf"}, CLI::ignore_case));
  add_query_options(exporting, options.query);
  CLI::App& reporting =
      tree.command(audit, "report", "Write a period as one HTML page for an auditor",
                   with(audit_report, options));
  add_scope_options(reporting, options.query);
  add_trust_options(reporting, options.trust);
  for (CLI::App* const app : {&exporting, &reporting}) {
    app->add_option("--output,-o", options.output, "In place of standard output")
        ->type_name("FILE");
  }
}

void add_custody_commands(CommandTree& tree, CLI::App& audit, AuditOptions& all) {
  tree.command(audit, "status", "Show the holds, and how far each sink has come", audit_status);
  CLI::App& hold = tree.command(audit, "hold", "Place a legal hold: nothing expires or is erased",
                                with(audit_hold, all.hold));
  hold.add_option("name", all.hold.name, "Such as the number of the case")->required();
  hold.add_option("--reason", all.hold.reason);
  tree.command(audit, "release", "Lift a legal hold", with(audit_release, all.hold))
      .add_option("name", all.hold.name)
      ->required();

  CLI::App& body = tree.command(audit, "body", "Show a request's captured bodies; this is recorded",
                                with(audit_body, all.body));
  body.add_option("id", all.body.id, "The request's id")->required();
  body.add_option("--part", all.body.part, "Only this one; byte for byte, unless on a terminal")
      ->transform(CLI::IsMember({"request", "response"}, CLI::ignore_case));
  CLI::Option_group& whose =
      *tree.command(audit, "erase", "Destroy captured bodies for good; the log stays whole",
                    with(audit_erase, all.erase))
           .add_option_group("Whose");
  whose.add_option("sandbox,--sandbox", all.erase.sandbox, "An id or a name");
  whose.add_option("--user", all.erase.user, "Those of all this user's sandboxes");
  whose.require_option(1);
  tree.command(audit, "reindex", "Make the search index anew from the log", audit_reindex);
}

}  // namespace

void add_audit_commands(CommandTree& tree, AuditOptions& options) {
  CLI::App& log =
      tree.command(tree.root(), "log", "Search the audit log", with(search_log, options.log));
  add_query_options(log, options.log.query);
  add_local_flag(log, options.log.is_local);
  CLI::Option* const follow =
      log.add_flag("--follow,-f", options.log.follow, "Keep printing new records");
  log.add_option("--by", options.log.by,
                 "Count requests by host, sandbox, user, credential, day and more")
      ->type_name("KEY,...")
      ->excludes(follow)
      ->excludes("--type");
  CLI::App& audit = tree.group("audit", "The audit log as evidence");
  add_evidence_commands(tree, audit, options);
  add_custody_commands(tree, audit, options);
}

}  // namespace exeat::cli
