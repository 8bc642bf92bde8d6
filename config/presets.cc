#include "config/presets.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"
#include "config/credentials.h"
#include "config/embedded_files.h"
#include "config/inspection.h"
#include "config/rules.h"
#include "config/yaml.h"

namespace exeat::config {
namespace {

Result<Preset::Grant> read_grant(const Node& node, std::string_view preset) {
  EXEAT_TRY(node.check_keys({"why", "allow", "foreign", "safe_outlet"}));
  Preset::Grant grant;
  const Node* const why = EXEAT_TRY(node.require("why"));
  grant.why = EXEAT_TRY(why->text());
  const Node* const foreign = node.find("foreign");
  const bool replaces = foreign != nullptr && EXEAT_TRY(foreign->choice({"deny", "replace"})) == 1;
  const Node* const safe = node.find("safe_outlet");
  const bool is_safe = safe != nullptr && EXEAT_TRY(safe->flag());
  const Node* const patterns = EXEAT_TRY(node.require("allow"));
  for (const Node& pattern : patterns->items()) {
    const std::string text = EXEAT_TRY(pattern.text());
    policy::Rule rule = EXEAT_TRY(pattern.locate(parse_rule(policy::Effect::kAllow, text)));
    rule.source = fmt::format("{}{}", kPresetSource, preset);
    rule.safe_outlet = is_safe;
    if (replaces) rule.foreign = policy::Foreign::kReplace;
    grant.rules.push_back(std::move(rule));
  }
  return grant;
}

Result<> read_key(const Node& root, Preset& preset) {
  const Node* const credential = root.find("credential");
  if (credential == nullptr) return {};
  preset.credential = EXEAT_TRY(read_credential(*credential, preset.name));
  preset.variables.push_back(preset.credential->env);
  for (const Node& variable : root.part("other_variables").items()) {
    preset.variables.push_back(EXEAT_TRY(variable.text()));
  }
  if (const Node* const needs = root.find("needs_key")) preset.needs_key = EXEAT_TRY(needs->flag());
  return {};
}

Result<> read_inspection(const Node& root, Preset& preset) {
  if (root.find("detectors") == nullptr) return {};
  const auto choices = std::make_shared<inspect::Choices>(EXEAT_TRY(read_choices(root)));
  choices->is_default = true;
  for (Preset::Grant& grant : preset.grants) {
    for (policy::Rule& rule : grant.rules) rule.inspection = choices;
  }
  return {};
}

Result<Preset> read_preset(const EmbeddedFile& file) {
  const Node root = EXEAT_TRY(parse_yaml(file.text));
  EXEAT_TRY(root.check_keys(
      {"about", "credential", "other_variables", "needs_key", "detectors", "grants"}));
  Preset preset{.name = std::string(file.stem())};
  const Node* const about = EXEAT_TRY(root.require("about"));
  preset.about = EXEAT_TRY(about->text());
  EXEAT_TRY(read_key(root, preset));
  for (const Node& grant : root.part("grants").items()) {
    preset.grants.push_back(EXEAT_TRY(read_grant(grant, preset.name)));
  }
  EXEAT_TRY(read_inspection(root, preset));
  return preset;
}

Result<std::vector<Preset>> read_presets() {
  std::vector<Preset> presets;
  for (const EmbeddedFile& file : preset_files()) {
    Result<Preset> preset = read_preset(file);
    if (!preset) return fail("config/presets/{}.yaml:{}", file.stem(), preset.error().message);
    presets.push_back(std::move(preset).take());
  }
  return presets;
}

}  // namespace

Result<std::span<const Preset>> all_presets() {
  static const Result<std::vector<Preset>> kPresets = read_presets();
  if (!kPresets) return kPresets.error();
  return std::span<const Preset>(*kPresets);
}

Result<const Preset*> find_preset(std::string_view name) {
  const std::span<const Preset> presets = EXEAT_TRY(all_presets());
  std::vector<std::string_view> names;
  for (const Preset& preset : presets) {
    if (equals_ignoring_case(preset.name, trim(name))) return &preset;
    names.push_back(preset.name);
  }
  const std::string_view nearest = nearest_spelling(to_lower(name), names);
  if (nearest.empty()) {
    return fail("unknown preset '{}'; `exeat presets` lists them", printable(name));
  }
  return fail("unknown preset '{}'; did you mean '{}'?", printable(name), nearest);
}

Result<std::vector<const Preset*>> find_presets(std::span<const std::string> lists) {
  std::vector<const Preset*> presets;
  for (std::string list : lists) {
    std::ranges::replace(list, ',', ' ');
    if (trim(list).empty()) return fail("a preset's name is missing; `exeat presets` lists them");
    for (std::string_view rest = trim(list); !rest.empty(); rest = trim(rest)) {
      const Preset* const preset = EXEAT_TRY(find_preset(take_until(rest, ' ')));
      if (std::ranges::count(presets, preset) == 0) presets.push_back(preset);
    }
  }
  return presets;
}

Result<const Preset*> preset_of_variable(std::string_view variable) {
  const std::span<const Preset> presets = EXEAT_TRY(all_presets());
  std::vector<std::string_view> known;
  for (const Preset& preset : presets) {
    if (std::ranges::count(preset.variables, variable) != 0) return &preset;
    known.insert(known.end(), preset.variables.begin(), preset.variables.end());
  }
  // Not quoted: a shell may have put the variable's value here.
  const std::string_view nearest = nearest_spelling(to_upper(variable), known);
  return fail(
      "--secret needs the host that the key may go to, unless a preset knows the variable{}; add "
      "the host, for example: --secret API_KEY@api.example.com",
      nearest.empty() ? "" : fmt::format(" (did you mean {}?)", nearest));
}

}  // namespace exeat::config
