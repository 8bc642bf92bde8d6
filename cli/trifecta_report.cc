#include "cli/trifecta_report.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "config/legs.h"
#include "config/presets.h"

namespace exeat::cli {
namespace {

using config::Legs;

constexpr size_t kMaxNamed = 6;

// A preset is named once, for all its rules.
std::string names_of(const Legs::Rules& rules) {
  std::vector<std::string> names;
  for (const policy::Rule* const rule : rules) {
    const bool is_preset = rule->source.starts_with(config::kPresetSource);
    std::string name =
        is_preset ? rule->source : printable(fmt::format("{} ({})", rule->text, rule->source));
    if (names.empty() || names.back() != name) names.push_back(std::move(name));
  }
  if (names.size() > kMaxNamed) {
    names[kMaxNamed] = fmt::format("and {} more, which --json lists", names.size() - kMaxNamed);
    names.resize(kMaxNamed + 1);
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, "; "));
}

std::string_view verdict_on(const Legs& legs, policy::Trifecta trifecta) {
  if (!legs.are_complete()) return "its rules do not have all three legs";
  if (trifecta == policy::Trifecta::kOff) return "all three legs, and nothing closes the way out";
  return "all three legs; the way out closes once a sandbox has both marks";
}

json::array to_json(const Legs::Rules& rules) {
  json::array listed;
  for (const policy::Rule* const rule : rules) {
    listed.push_back(
        json::object{{"rule", printable(rule->text)}, {"source", printable(rule->source)}});
  }
  return listed;
}

}  // namespace

std::string trifecta_text(const config::Profile& profile) {
  if (profile.rules.rules().empty()) return {};
  const Legs legs = config::legs_of(profile.rules);
  std::string text = fmt::format("  trifecta: {}: {}\n", name_of(profile.trifecta),
                                 verdict_on(legs, profile.trifecta));
  const auto add = [&](std::string_view label, const Legs::Rules& rules) {
    text += fmt::format("    {:<19}{}\n", label, names_of(rules));
  };
  add("private data", legs.private_data);
  add("untrusted content", legs.untrusted_content);
  add("way out", legs.way_out);
  if (legs.unmarked.empty()) return text;
  return text + fmt::format("  note: these can bring in outsiders' text, and carry no mark: {}\n",
                            names_of(legs.unmarked));
}

json::object trifecta_json(const config::Profile& profile) {
  const Legs legs = config::legs_of(profile.rules);
  return {{"mode", name_of(profile.trifecta)},     {"complete", legs.are_complete()},
          {"private", to_json(legs.private_data)}, {"untrusted", to_json(legs.untrusted_content)},
          {"way_out", to_json(legs.way_out)},      {"unmarked", to_json(legs.unmarked)}};
}

}  // namespace exeat::cli
