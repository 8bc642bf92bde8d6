#include "config/inspection.h"

#include <algorithm>

#include "base/text.h"
#include "config/catalogue.h"
#include "config/names.h"
#include "inspect/secret_set.h"

namespace exeat::config {
namespace {

using inspect::Choice;
using inspect::Choices;

// What `detectors` may name, and whether each is a sign of injection.
using Names = std::map<std::string, bool, std::less<>>;

Result<Choice> read_choice(const Node& node) {
  return static_cast<Choice>(EXEAT_TRY(node.choice({"block", "redact", "log", "off", "mark"})));
}

Result<Names> names_in(const Profile& profile, std::span<const inspect::Pattern> patterns) {
  Names names{{std::string(inspect::kSecretsGroup), false}};
  const inspect::Catalogue* const catalogue = EXEAT_TRY(built_in_detectors());
  for (const inspect::CatalogueEntry& entry : catalogue->entries()) {
    const bool is_sign = entry.group == inspect::Group::kInjection;
    names.emplace(entry.name, is_sign);
    names.emplace(name_of(entry.group), is_sign);
  }
  for (const inspect::Pattern& pattern : patterns) names.emplace(pattern.name, false);
  for (const auto& credential : profile.credentials) {
    names.emplace(std::string(inspect::kSecretPrefix) + credential->secret.name, false);
    if (credential->recipe) {
      names.emplace(std::string(inspect::kSecretPrefix) + credential->name, false);
    }
  }
  return names;
}

Error unknown_detector(const Node& member, const Names& names) {
  if (member.key.starts_with("canar")) {
    return member.error("a canary always blocks and revokes; remove '{}'", printable(member.key));
  }
  std::vector<std::string_view> known;
  for (const auto& entry : names) known.emplace_back(entry.first);
  const std::string_view nearest = nearest_spelling(member.key, known);
  return member.error("unknown detector or group '{}'; {}", printable(member.key),
                      nearest.empty() ? "`exeat detectors` lists them"
                                      : fmt::format("did you mean '{}'?", nearest));
}

Result<> check_names(const Node& owner, const Names& names) {
  for (const Node& member : owner.part("detectors").children) {
    const auto found = names.find(member.key);
    if (found == names.end()) return unknown_detector(member, names);
    const Choice choice = EXEAT_TRY(read_choice(member));
    if (choice == Choice::kMark && !found->second) {
      return member.error("only a sign of injection can mark; give '{}' block, redact, log or off",
                          member.key);
    }
  }
  return {};
}

// No message quotes the value.
Result<Canary> read_canary(const Node& node, const Credentials& credentials) {
  EXEAT_TRY(node.locate(check_name(node.key)));
  if (node.kind != Node::Kind::kMap || node.children.size() != 1) {
    return node.error("write the canary '{}' as {{value: TEXT}} or as {{secret: NAME}}", node.key);
  }
  EXEAT_TRY(node.check_keys({"value", "secret"}));
  const Node& source = node.children.front();
  std::string text = EXEAT_TRY(source.text());
  if (source.key == "secret") {
    EXEAT_TRY(source.locate(check_name(text)));
    for (const auto& [name, credential] : credentials) {
      if (credential->secret.name != text) continue;
      return source.error("the credential '{}' sends this secret; give the canary one of its own",
                          name);
    }
    return Canary{.name = node.key, .secret = {std::move(text)}};
  }
  if (text.size() < inspect::kMinSecretBytes) {
    return source.error("the canary '{}' would match ordinary text; give it at least {} bytes",
                        node.key, inspect::kMinSecretBytes);
  }
  return Canary{.name = node.key, .value = std::make_shared<Secret>(Secret::take(std::move(text)))};
}

}  // namespace

Result<Choices> read_choices(const Node& owner) {
  Choices choices;
  const Node& actions = owner.part("detectors");
  if (actions.kind == Node::Kind::kText || actions.kind == Node::Kind::kList) {
    return actions.error(
        "'detectors' gives each detector or group an action; write it like "
        "{{tokens: redact, personal: block}}");
  }
  for (const Node& member : actions.children) {
    const Choice choice = EXEAT_TRY(read_choice(member));
    choices.actions.emplace(member.key, choice);
  }
  if (const Node* const node = owner.find("uninspectable")) {
    const size_t chosen = EXEAT_TRY(node->choice({"log", "block", "block-all"}));
    choices.uninspectable = static_cast<inspect::Uninspectable>(chosen);
  }
  return choices;
}

Result<std::shared_ptr<const Choices>> read_rule_choices(const Node& owner) {
  Choices choices = EXEAT_TRY(read_choices(owner));
  return choices == Choices() ? nullptr : std::make_shared<const Choices>(std::move(choices));
}

Result<> check_choices(const Node& node, const Profile& profile,
                       std::span<const inspect::Pattern> patterns) {
  const Names names = EXEAT_TRY(names_in(profile, patterns));
  for (const Node& rule : node.part("rules").items()) EXEAT_TRY(check_names(rule, names));
  return check_names(node, names);
}

void bind_detectors(Profile& profile) {
  auto& bound = profile.rule_detectors;
  for (const policy::Rule& rule : profile.rules.rules()) {
    if (!rule.inspection || bound.contains(rule.inspection)) continue;
    const auto same = std::ranges::find_if(
        bound, [&rule](const auto& entry) { return *entry.first == *rule.inspection; });
    bound.emplace(rule.inspection,
                  same != bound.end() ? same->second : profile.detectors->with(*rule.inspection));
  }
}

Result<std::vector<Canary>> read_canaries(const Node& section, const Credentials& credentials) {
  if (section.kind == Node::Kind::kText || section.kind == Node::Kind::kList) {
    return section.error(
        "each canary has a name; write it like 'canaries: {{bait: {{value: TEXT}}}}'");
  }
  std::vector<Canary> canaries;
  canaries.reserve(section.children.size());
  for (const Node& member : section.children) {
    canaries.push_back(EXEAT_TRY(read_canary(member, credentials)));
  }
  return canaries;
}

}  // namespace exeat::config
