// `exeat learn`.

#include <fmt/format.h>

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostics.h"
#include "base/text.h"
#include "cli/access.h"
#include "cli/output.h"
#include "cli/upkeep/commands.h"
#include "cli/upkeep/past.h"
#include "config/amendments.h"
#include "config/learner.h"
#include "policy/body/body_pattern.h"

namespace exeat::cli {
namespace {

using config::Learner;

struct Lesson {
  std::shared_ptr<const config::Profile> current;
  Learner learner;
  uint64_t requests = 0;
};

// Whatever restricts must outlive the `allow` rules that it stood among.
std::vector<const policy::Rule*> restrictions_of(const config::Profile& profile) {
  std::vector<const policy::Rule*> rules;
  for (const policy::Rule& rule : profile.rules.rules()) {
    if (rule.effect != policy::Effect::kAllow) rules.push_back(&rule);
  }
  return rules;
}

std::string rule_yaml(std::string_view effect, const Learner::Rule& rule) {
  std::string text = fmt::format("      - {}: {}", effect, config::yaml_text(rule.pattern));
  if (rule.requests > 0) {
    text += fmt::format("  # {} to this host", counted(rule.requests, "request"));
  }
  for (const std::string& option : rule.options) text += "\n        " + option;
  return text + '\n';
}

std::string profile_yaml(const Lesson& lesson, const Learner::Proposal& proposal, bool only_new) {
  std::string text = fmt::format("  {}:\n", config::yaml_text(lesson.current->name));
  if (!proposal.presets.empty()) text += "    presets:\n";
  for (const auto& [preset, options, requests] : proposal.presets) {
    const std::string item =
        options.empty() ? preset->name
                        : fmt::format("{{preset: {}, {}}}", preset->name, fmt::join(options, ", "));
    text += fmt::format("      - {}  # {}\n", item, counted(requests, "request"));
  }
  std::string rules;
  for (const Learner::Rule& rule : proposal.rules) rules += rule_yaml("allow", rule);
  for (const policy::Rule* const rule :
       only_new ? std::vector<const policy::Rule*>() : restrictions_of(*lesson.current)) {
    Learner::Rule kept{rule->text};
    if (rule->pattern.body) kept.options.push_back(rule->pattern.body->yaml);
    if (rule->expires) kept.options.push_back("expires: " + format_time(*rule->expires));
    rules += rule_yaml(name_of(rule->effect), kept);
  }
  return rules.empty() ? text : text + "    rules:\n" + rules;
}

json::object profile_json(const Lesson& lesson, const Learner::Proposal& proposal) {
  json::array presets;
  json::array rules;
  for (const Learner::PresetUse& use : proposal.presets) presets.emplace_back(use.preset->name);
  for (const Learner::Rule& rule : proposal.rules) rules.emplace_back(rule.pattern);
  return {{"name", as_text(lesson.current->name)},
          {"requests", lesson.requests},
          {"presets", std::move(presets)},
          {"allow", std::move(rules)}};
}

class School {
 public:
  School(const config::Snapshot& snapshot, PastProfiles& profiles,
         std::span<const config::Preset> presets, const LearnOptions& options)
      : snapshot_(snapshot), profiles_(profiles), presets_(presets), options_(options) {}

  void add(const PastRequest& request) {
    if (!request.went_out && !request.lacked_a_rule) return;
    Lesson& lesson = lesson_for(request.profile);
    const config::Answer today =
        config::answer_to(request.question, *lesson.current, snapshot_.origins);
    const policy::Rule* rule = today.is_observed ? nullptr : today.allowed_by;
    if (today.reason == "denied_by_rule" || (options_.only_new && rule != nullptr)) return;
    if (request.lacked_a_rule && !options_.takes_denied) {
      ++denied_;
      return;
    }
    // It may have gone by a flag or an added rule, with marks of its own.
    const config::Profile& own = profiles_.of(request);
    if (rule == nullptr && &own != lesson.current.get()) {
      const config::Answer then = config::answer_to(request.question, own, snapshot_.origins);
      if (!then.is_observed) rule = then.allowed_by;
    }
    ++lesson.requests;
    lesson.learner.add(request.question, rule, request.credential);
  }

  const std::map<std::string, Lesson, std::less<>>& lessons() const { return lessons_; }
  uint64_t denied() const { return denied_; }

 private:
  Lesson& lesson_for(std::string_view name) {
    if (const auto found = lessons_.find(name); found != lessons_.end()) return found->second;
    const auto known = snapshot_.profile(name);
    const auto current =
        known ? config::amend(*known, {}, {}, snapshot_.credentials, wall_now())
              : std::make_shared<const config::Profile>(config::Profile{.name = std::string(name)});
    return lessons_.emplace(name, Lesson{current, {current, snapshot_.credentials, presets_}})
        .first->second;
  }

  const config::Snapshot& snapshot_;
  PastProfiles& profiles_;
  std::span<const config::Preset> presets_;
  const LearnOptions& options_;
  std::map<std::string, Lesson, std::less<>> lessons_;
  uint64_t denied_ = 0;
};

}  // namespace

Result<int> learn(const Context& context, const LearnOptions& options) {
  const auto snapshot =
      EXEAT_TRY(context.config_was_named ? load_config(context) : load_live_config(context));
  const std::span<const config::Preset> presets = EXEAT_TRY(config::all_presets());
  PastProfiles past(*snapshot, EXEAT_TRY(added_rules(context)));
  School school(*snapshot, past, options.without_presets ? presets.first(0) : presets, options);
  EXEAT_TRY(read_past(context, options.past, past, std::bind_front(&School::add, &school)));

  std::string yaml;
  json::array profiles;
  uint64_t requests = 0;
  for (const auto& [name, lesson] : school.lessons()) {
    if (lesson.requests == 0) continue;
    const Learner::Proposal proposal = lesson.learner.propose();
    yaml += profile_yaml(lesson, proposal, options.only_new);
    profiles.push_back(profile_json(lesson, proposal));
    requests += lesson.requests;
  }
  if (requests == 0 && !options.past.profile.empty()) {
    EXEAT_TRY(snapshot->profile(options.past.profile));
  }
  std::string text =
      requests == 0
          ? "# There is no request to learn from.\n"
          : fmt::format(
                "# Learned from {}. An agent chose them, so read each rule before you keep it.\n",
                counted(requests, "request"));
  if (school.denied() > 0) {
    text += fmt::format("# Left out: {} that no rule allowed; --denied takes them in.\n",
                        counted(school.denied(), "request"));
  }
  if (requests > 0) text += "profiles:\n" + yaml;
  if (!context.json) return print(text);
  return print_json(json::object{{"requests", requests},
                                 {"denied", school.denied()},
                                 {"profiles", std::move(profiles)},
                                 {"yaml", as_text(text)}});
}

}  // namespace exeat::cli
