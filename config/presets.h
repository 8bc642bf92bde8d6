#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "policy/rule.h"

namespace exeat::config {

// With a preset's name after it, the `source` of its rules.
constexpr std::string_view kPresetSource = "preset ";

// The rules that one service needs. Each is a file in config/presets/, and lives as long as the
// process.
struct Preset {
  struct Grant {
    std::string why;
    // Only `allow`, since no rule of the user's could undo a `deny`. None has a credential yet.
    std::vector<policy::Rule> rules;
  };

  std::string name;
  std::string about;
  std::vector<Grant> grants;

  // How the service takes a key; may be null. It and its vault secret have the preset's name.
  std::shared_ptr<const policy::Credential> credential;
  // Where people keep that key. The first is the credential's.
  std::vector<std::string> variables;
  // Its rules on the credential's hosts let data out, so they need our key, not the sandbox's.
  bool needs_key = false;
};

Result<std::span<const Preset>> all_presets();

// In any letter case. The error names the nearest spelling.
Result<const Preset*> find_preset(std::string_view name);

// Each of `lists` has names with commas or spaces between them. Gives each preset once.
Result<std::vector<const Preset*>> find_presets(std::span<const std::string> lists);

// The preset whose key `--secret VARIABLE` gives.
Result<const Preset*> preset_of_variable(std::string_view variable);

}  // namespace exeat::config
