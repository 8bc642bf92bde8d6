#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/commands.h"

// The commands for sandboxes that exeat itself boots, as in cli/commands.h.
namespace exeat::cli {

// For `run` and `sandbox create`.
struct LaunchOptions {
  std::string profile;
  std::string name;
  std::string user;
  std::vector<std::string> allow;
  std::vector<std::string> presets;
  std::vector<std::string> secrets;
  std::vector<std::string> marks;
  std::vector<std::string> labels;
  // Each is NAME or NAME=VALUE.
  std::vector<std::string> variables;
  // DIR, DIR:ro or DIR:rw.
  std::string workspace;
  std::string snapshot;
  // By the keys of a profile's `sandbox`; empty for a flag that was not given.
  std::map<std::string, std::string> settings;
  bool require_kvm = false;
  // For the API: the values of `secrets` are in base64, in a JSON object on standard input.
  bool secrets_on_stdin = false;
  std::vector<std::string> command;
};

struct ExecOptions {
  std::string sandbox;
  std::vector<std::string> grants;
  std::vector<std::string> variables;
  std::string folder;
  // As admin::Child::Stream::kReport.
  bool reports = false;
  std::map<std::string, std::string> settings;
  std::vector<std::string> command;
};

struct RemoveOptions {
  std::vector<std::string> sandboxes;
  bool discard = false;
  // For the log. A supervisor gives another.
  std::string reason = "removed";
};

// A sandbox and a snapshot's name.
struct TwoWords {
  std::string first;
  std::string second;
};

struct CopyOptions {
  std::string from;
  std::string to;
  // For a file from standard input.
  bool is_executable = false;
};

struct McpOptions {
  // Empty to boot one.
  std::string sandbox;
  LaunchOptions launch;
};

struct ImageOptions {
  std::string source;
  std::string name;
  std::vector<std::string> packages;
};

Result<int> run(const Context& context, const LaunchOptions& options);
Result<int> sandbox_create(const Context& context, const LaunchOptions& options);
// Of the options, only the profile and the settings apply.
Result<int> sandbox_warm(const Context& context, const LaunchOptions& options);
Result<int> sandbox_exec(const Context& context, const ExecOptions& options);
Result<int> sandbox_pause(const Context& context, const std::string& id_or_name);
Result<int> sandbox_resume(const Context& context, const std::string& id_or_name);
Result<int> sandbox_remove(const Context& context, const RemoveOptions& options);

Result<int> sandbox_copy(const Context& context, const CopyOptions& options);
Result<int> sandbox_diff(const Context& context, const std::string& id_or_name);

Result<int> sandbox_snapshot(const Context& context, const TwoWords& words);
Result<int> snapshot_list(const Context& context);
Result<int> snapshot_remove(const Context& context, const std::string& name);

Result<int> image_build(const Context& context, const ImageOptions& options);
Result<int> image_import(const Context& context, const ImageOptions& options);
Result<int> image_list(const Context& context);
Result<int> image_remove(const Context& context, const std::string& reference);

Result<int> serve_mcp(const Context& context, const McpOptions& options);

Result<int> doctor(const Context& context);

}  // namespace exeat::cli
