#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/output.h"
#include "config/preset_use.h"

namespace exeat::cli {
namespace {

using config::Preset;

std::string_view key_use(const Preset& preset) {
  if (!preset.credential) return "none";
  return preset.needs_key ? "required" : "optional";
}

bool carries_key(const Preset& preset, const policy::Rule& rule) {
  return config::with_key(rule, preset.credential).credential != nullptr;
}

bool redacts(const Preset& preset) {
  return preset.grants.front().rules.front().inspection != nullptr;
}

// How many of its rules are safe outlets.
std::string_view safety_of(const Preset& preset) {
  const std::vector<policy::Rule> rules = config::rules_of(preset, nullptr);
  if (std::ranges::all_of(rules, &policy::Rule::safe_outlet)) return "all";
  return std::ranges::any_of(rules, &policy::Rule::safe_outlet) ? "some" : "none";
}

json::object describe(const Preset& preset) {
  std::vector<std::string> hosts;
  json::array rules;
  for (const Preset::Grant& grant : preset.grants) {
    for (const policy::Rule& rule : grant.rules) {
      std::string host = rule.pattern.site.host.to_string();
      rules.push_back(json::object{{"allow", rule.text},
                                   {"host", host},
                                   {"carries_key", carries_key(preset, rule)},
                                   {"safe_outlet", rule.safe_outlet},
                                   {"why", grant.why}});
      if (std::ranges::count(hosts, host) == 0) hosts.push_back(std::move(host));
    }
  }
  const auto& credential = preset.credential;
  return {{"name", preset.name},
          {"about", preset.about},
          {"key", key_use(preset)},
          {"variable", credential ? json::value(credential->env) : json::value()},
          {"header", credential ? json::value(credential->header) : json::value()},
          {"safe_outlets", safety_of(preset)},
          {"redacts", redacts(preset)},
          {"hosts", to_json(hosts)},
          {"rules", std::move(rules)}};
}

std::string key_text(const Preset& preset) {
  if (!preset.credential) return {};
  std::string flags;
  for (const std::string& variable : preset.variables) {
    flags += fmt::format("{}--secret {}", flags.empty() ? "" : " or ", variable);
  }
  return fmt::format("A key is {}, and goes with the rules marked +. Give it with {}.\n",
                     key_use(preset), flags);
}

std::string details_text(const Preset& preset) {
  std::string text = fmt::format("{}: {}\n{}", preset.name, preset.about, key_text(preset));
  if (redacts(preset)) text += "Secrets and tokens in a request are redacted, not blocked.\n";
  for (const Preset::Grant& grant : preset.grants) {
    text += '\n' + grant.why + '\n';
    for (const policy::Rule& rule : grant.rules) {
      text += fmt::format("  {} {}{}\n", carries_key(preset, rule) ? '+' : ' ', rule.text,
                          rule.safe_outlet ? "  (safe outlet)" : "");
    }
  }
  return text;
}

}  // namespace

Result<int> show_presets(const Context& context, const std::string& name) {
  if (!name.empty()) {
    const Preset& preset = *EXEAT_TRY(config::find_preset(name));
    return context.json ? print_json(describe(preset)) : print(details_text(preset));
  }
  const std::span<const Preset> presets = EXEAT_TRY(config::all_presets());
  json::array rows;
  for (const Preset& preset : presets) rows.push_back(describe(preset));
  constexpr auto kColumns =
      std::to_array<std::string_view>({"name", "key", "variable", "safe_outlets", "about"});
  return print_list(context, rows, kColumns);
}

}  // namespace exeat::cli
