#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "config/sandbox_settings.h"

namespace exeat::cli {

using Variables = std::map<std::string, std::string>;

// What later commands must know of a sandbox. Its supervisor keeps it, and so does a snapshot:
// members may be added, but none may change its meaning.
struct Facts {
  config::SandboxTexts settings;
  std::string monitor;
  std::string accelerator;
  std::string image_folder;
  std::string kernel;
  // From the image and --env, and what exeat sets over them.
  Variables variables;
  Variables placeholders;
  // Whether the guest has a workspace, and the host's folder that its changes go back to, if any.
  bool has_workspace = false;
  std::string workspace;
  // The SHA-256 of the CAs that it was given.
  std::string authorities;
  // As at its launch, since a command that finds no gateway may load another config.
  std::vector<std::string> private_paths;

  json::object to_json() const;
  static Facts from(const json::value& stored);

  // Where commands start.
  std::string folder() const;
};

Variables variables_at(const json::value& object, std::string_view key);
// Each of `options` is NAME=VALUE, or NAME for the value that this process has.
Result<Variables> named_variables(const std::vector<std::string>& options);
json::array names_of(const Variables& variables);

// `flags` that were given, over `texts`.
config::SandboxTexts overlay(config::SandboxTexts texts, const config::SandboxTexts& flags);

}  // namespace exeat::cli
