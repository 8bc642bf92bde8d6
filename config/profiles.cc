#include "config/profiles.h"

#include <algorithm>
#include <array>

#include "config/audit_section.h"
#include "config/body_patterns.h"
#include "config/catalogue.h"
#include "config/inspection.h"
#include "config/limits.h"
#include "config/names.h"
#include "config/packages.h"
#include "config/preset_use.h"
#include "config/rules.h"
#include "config/sandbox_settings.h"

namespace exeat::config {
namespace {

using Patterns = std::vector<inspect::Pattern>;

// Compiling is slow, and most profiles have the same patterns: none.
class DetectorCache {
 public:
  Result<std::shared_ptr<const inspect::Detectors>> get(const inspect::Settings& settings) {
    for (const auto& [known, detectors] : compiled_) {
      if (known == settings) return detectors;
    }
    const inspect::Catalogue* const catalogue = EXEAT_TRY(built_in_detectors());
    auto detectors = EXEAT_TRY(inspect::Detectors::compile(*catalogue, settings));
    compiled_.emplace_back(settings, detectors);
    return detectors;
  }

 private:
  std::vector<std::pair<inspect::Settings, std::shared_ptr<const inspect::Detectors>>> compiled_;
};

// A profile that lacks only its detectors.
struct Draft {
  const Node* node;
  Profile profile;
  inspect::Settings inspection;
};

Result<inspect::Pattern> read_inspect_pattern(const Node& node) {
  EXEAT_TRY(node.check_keys({"name", "pattern", "direction", "action"}));
  const Node* const name = EXEAT_TRY(node.require("name"));
  const Node* const expression = EXEAT_TRY(node.require("pattern"));
  inspect::Pattern pattern;
  pattern.name = EXEAT_TRY(name->text());
  EXEAT_TRY(name->locate(check_name(pattern.name)));
  EXEAT_TRY(expression->text());
  // Spaces at a pattern's ends count, but not the line end that YAML gives a `|` block.
  pattern.expression = expression->scalar.substr(0, expression->scalar.find_last_not_of('\n') + 1);
  if (const Node* const direction = node.find("direction")) {
    const size_t chosen = EXEAT_TRY(direction->choice({"request", "response", "both"}));
    pattern.on_requests = chosen != 1;
    pattern.on_responses = chosen != 0;
  }
  if (const Node* const action = node.find("action")) {
    constexpr std::array kActions{inspect::Action::kBlock, inspect::Action::kRedact,
                                  inspect::Action::kLog};
    pattern.action = kActions[EXEAT_TRY(action->choice({"block", "redact", "log"}))];
  }
  EXEAT_TRY(expression->locate(inspect::check_pattern(pattern)));
  return pattern;
}

Result<Patterns> read_patterns(const Node& list) {
  Patterns patterns;
  for (const Node& item : list.items()) {
    inspect::Pattern pattern = EXEAT_TRY(read_inspect_pattern(item));
    if (std::ranges::count(patterns, pattern.name, &inspect::Pattern::name) != 0) {
      return item.error("two patterns are named '{}'; rename one", pattern.name);
    }
    patterns.push_back(std::move(pattern));
  }
  return patterns;
}

Result<> check_reachable(const Node& node, const policy::Rule& rule, const policy::RuleSet& rules) {
  if (rule.pattern.body) return node.locate(check_body_rule_reachable(rule, rules));
  const policy::Rule* const hider = rule.has_options() ? rules.hider_of(rule) : nullptr;
  if (hider == nullptr || hider->expires) return {};
  return node.error(
      "this rule's options never apply, because the earlier 'allow: {}' ({}) hides "
      "it; move this rule above that one",
      hider->text, hider->source);
}

Result<> read_rules(const Node& list, const Credentials& credentials, std::string_view file_name,
                    Profile& profile) {
  const std::span<const Node> items = list.items();
  std::vector<policy::Rule> rules;
  for (const Node& item : items) {
    rules.push_back(EXEAT_TRY(read_rule(item, credentials, file_name)));
    EXEAT_TRY(item.locate(add_credential(rules.back().credential, profile)));
  }
  profile.rules = policy::RuleSet(std::move(rules));
  for (size_t i = 0; i < items.size(); ++i) {
    EXEAT_TRY(check_reachable(items[i], profile.rules.rules()[i], profile.rules));
  }
  return {};
}

// A preset that a profile lists, and the name of its key, if one is given.
struct PresetItem {
  const Node* node;
  const Preset* preset;
  const Node* credential;
};

Result<std::vector<PresetItem>> read_preset_items(const Node& list) {
  std::vector<PresetItem> items;
  for (const Node& item : list.items()) {
    const Node* names = &item;
    if (item.kind == Node::Kind::kMap) {
      EXEAT_TRY(item.check_keys({"preset", "credential", "limits"}));
      names = EXEAT_TRY(item.require("preset"));
    }
    const std::string text = EXEAT_TRY(names->text());
    const std::vector<const Preset*> presets = EXEAT_TRY(names->locate(find_presets({&text, 1})));
    for (const Preset* preset : presets) items.push_back({&item, preset, item.find("credential")});
  }
  return items;
}

// The rules, and then the presets. A listed preset's credential can be named like the config's own.
Result<> read_access(const Node& node, Credentials credentials, std::string_view file_name,
                     Profile& profile) {
  const std::vector<PresetItem> items = EXEAT_TRY(read_preset_items(node.part("presets")));
  for (const PresetItem& item : items) {
    if (item.preset->credential) credentials.emplace(item.preset->name, item.preset->credential);
  }
  EXEAT_TRY(read_rules(node.part("rules"), credentials, file_name, profile));
  for (const PresetItem& item : items) {
    CredentialPointer key = default_key(*item.preset, profile, credentials);
    if (item.credential != nullptr) key = EXEAT_TRY(find_credential(*item.credential, credentials));
    const policy::QuotasPointer quotas =
        EXEAT_TRY(read_rule_limits(item.node->part("limits"), "the preset " + item.preset->name));
    EXEAT_TRY(item.node->locate(add_preset(*item.preset, key, profile, quotas)));
  }
  return {};
}

Result<Draft> read_draft(const Node& node, const Credentials& credentials,
                         std::string_view file_name) {
  EXEAT_TRY(node.locate(check_name(node.key)));
  EXEAT_TRY(node.check_keys({"rules", "presets", "inspect", "detectors", "uninspectable", "limits",
                             "trifecta", "sandbox", "mode", "packages", "examples", "capture"}));
  Draft draft{&node, {.name = node.key}};
  EXEAT_TRY(read_access(node, credentials, file_name, draft.profile));
  draft.inspection.patterns = EXEAT_TRY(read_patterns(node.part("inspect")));
  draft.inspection.choices = EXEAT_TRY(read_choices(node));
  EXEAT_TRY(check_choices(node, draft.profile, draft.inspection.patterns));
  draft.profile.limits = EXEAT_TRY(read_limits(node.part("limits")));
  draft.profile.capture = EXEAT_TRY(read_capture(node));
  draft.profile.sandbox = EXEAT_TRY(read_sandbox_texts(node.part("sandbox")));
  draft.profile.packages = EXEAT_TRY(read_packages(node.part("packages"), file_name));
  if (const Node* const mode = node.find("mode")) {
    draft.profile.mode = static_cast<policy::Mode>(EXEAT_TRY(mode->choice({"enforce", "observe"})));
  }
  if (const Node* const trifecta = node.find("trifecta")) {
    const size_t chosen = EXEAT_TRY(trifecta->choice({"deny", "ask", "off"}));
    draft.profile.trifecta = static_cast<policy::Trifecta>(chosen);
  }
  return draft;
}

// A stand-in takes over the placeholder and its variable, so the sandbox is set up the same way.
std::shared_ptr<const Profile> without_user(const Profile& profile,
                                            const Credentials& credentials) {
  std::shared_ptr<Profile> shared;
  for (const CredentialPointer& personal : profile.credentials) {
    if (personal->without_user.empty()) continue;
    auto stand_in = std::make_shared<policy::Credential>(*credentials.at(personal->without_user));
    stand_in->env = personal->env;
    stand_in->placeholder = personal->placeholder;
    if (!shared) shared = std::make_shared<Profile>(profile);
    replace_credential(personal, stand_in, *shared);
  }
  if (shared) shared->sum_up_credentials();
  return shared;
}

}  // namespace

Result<Profiles> read_profiles(const Node& section, const Snapshot& snapshot,
                               const std::vector<Canary>& canaries, std::string_view file_name) {
  std::vector<Draft> drafts;
  const std::span<const Node> members = EXEAT_TRY(section.members());
  for (const Node& member : members) {
    drafts.push_back(EXEAT_TRY(read_draft(member, snapshot.credentials, file_name)));
  }
  if (section.find(kDefaultProfile) == nullptr) {
    drafts.push_back({&section, {.name = std::string(kDefaultProfile)}});
  }

  Profiles profiles;
  DetectorCache cache;
  for (Draft& draft : drafts) {
    draft.profile.detectors = EXEAT_TRY(draft.node->locate(cache.get(draft.inspection)));
    bind_detectors(draft.profile);
    draft.profile.canaries = canaries;
    if (!canaries.empty()) {
      draft.profile.canary_detectors = draft.profile.detectors->canaries_only();
    }
    draft.profile.cookbook = snapshot.cookbook;
    draft.profile.sum_up_credentials();
    draft.profile.without_user = without_user(draft.profile, snapshot.credentials);
    const auto profile = std::make_shared<const Profile>(std::move(draft.profile));
    profiles[profile->name] = profile;
  }
  return profiles;
}

}  // namespace exeat::config
