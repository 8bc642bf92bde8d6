#include "cli/launch/options.h"

#include <CLI/CLI.hpp>

#include <map>
#include <string>
#include <vector>

#include "cli/shared_options.h"

namespace exeat::cli {
namespace {

using Settings = std::map<std::string, std::string>;

void add_list(CLI::App& app, const char* flag, std::vector<std::string>& values, const char* type,
              const char* help) {
  app.add_option(flag, values, help)->type_name(type)->allow_extra_args(false);
}

void add_variable_option(CLI::App& app, std::vector<std::string>& variables) {
  add_list(app, "--env", variables, "NAME[=VALUE]",
           "Set a variable, to your own value if none is given; not for secrets");
}

void add_command_limits(CLI::App& app, Settings& settings) {
  app.add_option("--timeout", settings["timeout"], "End a command after this long")
      ->type_name("DURATION");
  app.add_option("--output", settings["output"], "End a command that writes more than this")
      ->type_name("SIZE");
}

// The options that decide which pool a sandbox can come from.
void add_shape_options(CLI::App& app, LaunchOptions& options) {
  Settings& settings = options.settings;
  app.add_option("--profile", options.profile, "The profile to run under (default: default)");
  app.add_option("--isolation", settings["isolation"],
                 "vm (the default), gvisor, or process, which shares this kernel")
      ->type_name("KIND");
  app.add_flag("--require-kvm", options.require_kvm, "Fail where there is only emulation");
  app.add_option("--image", settings["image"], "A name or a digest; see `exeat image list`");
  app.add_option("--cpus", settings["cpus"], "Processors (default: 1)")->type_name("N");
  app.add_option("--memory", settings["memory"], "Memory (default: 1GiB)")->type_name("SIZE");
  app.add_option("--disk", settings["disk"], "Room for changed files (default: 4GiB)")
      ->type_name("SIZE");
  app.add_option("--processes", settings["processes"],
                 "Processes and threads at once (default: 1024)")
      ->type_name("N");
}

void add_launch_options(CLI::App& app, LaunchOptions& options) {
  add_shape_options(app, options);
  add_list(app, "--allow", options.allow, "RULE",
           "Also allow this, for this sandbox; may be repeated");
  add_preset_option(app, options.presets);
  add_list(app, "--secret", options.secrets, "ENV[@HOST]",
           "Send the variable's value to HOST, or under the rules of the preset that knows the "
           "variable; the sandbox gets a placeholder");
  app.add_flag("--secrets-on-stdin", options.secrets_on_stdin)->group("");
  add_variable_option(app, options.variables);
  app.add_option("--workspace", options.workspace,
                 "Copy this folder to /workspace, and apply the changes at the end, unless :ro")
      ->type_name("DIR[:ro]");
  app.add_option("--from", options.snapshot, "Be a clone of this snapshot")->type_name("NAME");
  add_identity_options(app, {options.name, options.user, options.marks, options.labels});
  add_command_limits(app, options.settings);
  app.add_option("--lifetime,--ttl", options.settings["lifetime"],
                 "Remove the sandbox after this long")
      ->type_name("DURATION");
  app.add_option("--idle-timeout", options.settings["idle_timeout"],
                 "Remove it after this long without a command or a copy")
      ->type_name("DURATION");
}

CLI::App& with_sandbox(CLI::App& app, std::string& word) {
  app.add_option("id", word, "Its id or name")->required();
  return app;
}

void add_image_commands(CommandTree& tree, ImageOptions& options) {
  CLI::App& image = tree.group("image", "The root file systems that sandboxes boot");
  CLI::App& build = tree.command(
      image, "build",
      "Build the default image unless it is cached, or one with more of Debian's packages",
      with(image_build, options));
  add_list(build, "--package", options.packages, "NAME,...", "Install these too");
  CLI::App& bring =
      tree.command(image, "import", "Import an OCI image", with(image_import, options));
  bring
      .add_option("source", options.source,
                  "A registry's image, an OCI layout, or an archive of `docker save`")
      ->required();
  for (CLI::App* const app : {&build, &bring}) {
    app->add_option("--name", options.name, "A name to use beside its digest");
  }
  tree.command(image, "list", "List images", image_list);
  tree.command(image, "rm", "Remove an image", with(image_remove, options.source))
      .add_option("image", options.source, "Its name or digest")
      ->required();
}

}  // namespace

void add_run_commands(CommandTree& tree, AllLaunchOptions& options) {
  CLI::App& app = tree.command(tree.root(), "run", "Run one command in a fresh sandbox",
                               with(run, options.launch));
  add_launch_options(app, options.launch);
  app.footer(
      "The command follows --, as in: exeat run --allow example.org -- curl https://example.org");
  CLI::App& mcp =
      tree.command(tree.root(), "mcp",
                   "Serve a sandbox's shell and files as MCP tools, on standard input and output",
                   with(serve_mcp, options.mcp));
  add_launch_options(mcp, options.mcp.launch);
  CLI::Option* const existing =
      mcp.add_option("--sandbox", options.mcp.sandbox,
                     "Use this one, in place of booting one that lasts as long as the server");
  for (CLI::Option* const other : mcp.get_options()) {
    const std::string name = other->get_name();
    const bool fits =
        name == "--timeout" || name == "--config" || name == "--json" || name == "--help";
    if (other != existing && !fits) existing->excludes(other);
  }

  add_image_commands(tree, options.image);
  CLI::App& snapshot = tree.group("snapshot", "What `sandbox snapshot` has saved");
  tree.command(snapshot, "list", "List snapshots", snapshot_list);
  tree.command(snapshot, "rm", "Remove a snapshot; its clones run on",
               with(snapshot_remove, options.words.first))
      .add_option("name", options.words.first)
      ->required();
  tree.command(tree.root(), "doctor",
               "Say which sandboxes this machine can run, and how to mend the rest", doctor);
}

void add_lifecycle_commands(CommandTree& tree, CLI::App& sandbox, AllLaunchOptions& options) {
  TwoWords& words = options.words;
  add_launch_options(
      tree.command(sandbox, "create", "Boot a sandbox that stays; prints its id in JSON",
                   with(sandbox_create, options.launch)),
      options.launch);

  CLI::App& exec =
      with_sandbox(tree.command(sandbox, "exec", "Run a command in it; the command follows --",
                                with(sandbox_exec, options.exec)),
                   options.exec.sandbox);
  add_list(exec, "--grant", options.exec.grants, "CREDENTIAL",
           "Let the whole sandbox use this while the command runs");
  add_variable_option(exec, options.exec.variables);
  exec.add_option("--workdir", options.exec.folder, "Start in this folder")->type_name("DIR");
  exec.add_flag("--report", options.exec.reports)->group("");
  add_command_limits(exec, options.exec.settings);

  CLI::App& copy = tree.command(sandbox, "cp", "Copy a file or a folder in or out",
                                with(sandbox_copy, options.copy));
  copy.add_option("from", options.copy.from,
                  "PATH, ID:PATH, or - for standard input; end it with /. for what a folder holds")
      ->required();
  copy.add_option("to", options.copy.to, "ID:PATH or PATH")->required();
  copy.add_flag("--executable", options.copy.is_executable,
                "Let a file from standard input be run");

  with_sandbox(tree.command(sandbox, "diff", "List the changes to its workspace",
                            with(sandbox_diff, words.first)),
               words.first);
  with_sandbox(
      tree.command(sandbox, "pause", "Stop all that runs in it", with(sandbox_pause, words.first)),
      words.first);
  with_sandbox(tree.command(sandbox, "resume", "Let it go on", with(sandbox_resume, words.first)),
               words.first);
  with_sandbox(tree.command(sandbox, "snapshot", "Save its disk, memory and processes",
                            with(sandbox_snapshot, words)),
               words.first)
      .add_option("name", words.second, "For `create --from`")
      ->required();

  CLI::App& remove = tree.command(sandbox, "rm", "End it, and apply the changes to its workspace",
                                  with(sandbox_remove, options.remove));
  remove.add_option("id", options.remove.sandboxes, "Ids or names")->required();
  remove.add_flag("--discard", options.remove.discard, "Leave the workspace as it is");
  remove.add_option("--reason", options.remove.reason)->group("");

  add_shape_options(tree.command(sandbox, "warm", "Fill a profile's pool now",
                                 with(sandbox_warm, options.launch)),
                    options.launch);
}

}  // namespace exeat::cli
