#include "config/learner.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "config/preset_use.h"
#include "config/rules.h"
#include "policy/body/body_pattern.h"

namespace exeat::config {
namespace {

// For the reads of one site, and for each method that writes.
constexpr size_t kMostPaths = 8;

std::string site_of(const Question& request) {
  const std::string place = request.authority.to_string(default_port(request.scheme));
  return request.scheme == Scheme::kHttps
             ? place
             : fmt::format("{}://{}", scheme_name(request.scheme), place);
}

// A rule that somebody has narrowed, or given options, is worth more than a preset.
bool may_give_way(const policy::Rule* rule) {
  if (rule == nullptr || rule->source.starts_with(kPresetSource)) return true;
  return rule->pattern.path.is_any() && rule->pattern.methods.empty() && !rule->pattern.body &&
         !rule->has_options() && rule->marks.empty() && !rule->quotas;
}

bool is_within(const std::string& pattern, const policy::Rule& rule) {
  const Result<policy::Rule> learned = parse_rule(policy::Effect::kAllow, pattern);
  return learned && rule.pattern.path.covers(learned->pattern.path);
}

std::string limits_of(const policy::Quotas& quotas) {
  std::map<std::string_view, std::vector<std::string>> by_key;
  for (const policy::Quota& quota : quotas.each) {
    std::string_view text = quota.text;
    const std::string_view key = take_until(text, ':');
    by_key[key].push_back(fmt::format("\"{}\"", trim(text)));
  }
  if (quotas.connections) by_key["connections"] = {std::to_string(*quotas.connections)};
  std::vector<std::string> members;
  members.reserve(by_key.size());
  for (const auto& [key, values] : by_key) {
    members.push_back(values.size() == 1 ? fmt::format("{}: {}", key, values.front())
                                         : fmt::format("{}: [{}]", key, fmt::join(values, ", ")));
  }
  return fmt::format("limits: {{{}}}", fmt::join(members, ", "));
}

}  // namespace

std::string yaml_text(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_alnum(c) || std::string_view(" ,./*_-:%@+=~").find(c) != std::string_view::npos;
  };
  if (!text.empty() && is_alnum(text.front()) && !text.ends_with(':') &&
      text.find(": ") == std::string_view::npos && std::ranges::all_of(text, is_plain)) {
    return std::string(text);
  }
  std::string quoted;
  append_json_string(quoted, text);
  return quoted;
}

Learner::Learner(std::shared_ptr<const Profile> current, const Credentials& configured,
                 std::span<const Preset> presets)
    : current_(std::move(current)), configured_(configured) {
  for (const Preset& preset : presets) {
    presets_.emplace_back(&preset, policy::RuleSet(rules_of(preset, nullptr)));
  }
}

void Learner::add(const Question& request, const policy::Rule* allowed_by,
                  std::string_view credential) {
  const bool gives_way = !presets_.empty() && may_give_way(allowed_by);
  // A preset's own rules are many, and must not keep its requests apart.
  const bool is_of_preset = allowed_by != nullptr && allowed_by->source.starts_with(kPresetSource);
  const auto [entry, is_new] =
      groups_.try_emplace({site_of(request), is_of_preset && gives_way ? nullptr : allowed_by,
                           std::string(credential)});
  Group& group = entry->second;
  if (is_new) group.host = request.authority.host;
  for (size_t i = 0; is_new && gives_way && i < presets_.size(); ++i) {
    group.fitting_presets.push_back(i);
  }
  std::erase_if(group.fitting_presets, [&](size_t i) {
    return !presets_[i].second.decide({request.scheme, request.authority, request.head}).may_go();
  });

  const std::string& method = request.head.method;
  group.has_head = group.has_head || method == "HEAD";
  Paths& paths = group.paths[method == "HEAD" ? "GET" : method];
  if (method != "CONNECT") paths.tree.add(request.head.path());
  ++paths.requests;
  ++group.requests;
}

std::vector<std::string> Learner::options_of(const Key& key) const {
  std::vector<std::string> options;
  const policy::Rule plain;
  const policy::Rule& rule = key.rule != nullptr ? *key.rule : plain;
  const std::string& credential = rule.credential ? rule.credential->name : key.credential;
  if (configured_.contains(credential)) {
    options.push_back("credential: " + yaml_text(credential));
    if (rule.foreign != policy::Foreign::kDeny) {
      options.emplace_back(rule.foreign == policy::Foreign::kKeep ? "foreign: keep"
                                                                  : "foreign: replace");
    }
  }
  if (rule.private_addresses) options.emplace_back("private_addresses: true");
  if (!rule.intercept && rule.pattern.site.scheme != Scheme::kTcp) {
    options.emplace_back("intercept: false");
  }
  if (!rule.upgrades.empty()) {
    options.push_back(fmt::format("upgrades: [{}]", fmt::join(rule.upgrades, ", ")));
  }
  if (rule.capture != policy::Capture::kNone) {
    options.push_back(fmt::format("capture: {}", name_of(rule.capture)));
  }
  if (rule.safe_outlet) options.emplace_back("safe_outlet: true");
  if (!rule.marks.empty()) {
    options.push_back(fmt::format("marks: [{}]", fmt::join(rule.marks.names(), ", ")));
  }
  if (rule.quotas) options.push_back(limits_of(*rule.quotas));
  if (rule.expires) options.push_back("expires: " + format_time(*rule.expires));
  if (rule.pattern.body) options.push_back(rule.pattern.body->yaml);
  return options;
}

void Learner::add_rules(const Key& key, const Group& group, std::vector<Rule>& rules) const {
  const std::vector<std::string> options = options_of(key);
  // Its path has a meaning of its own, and its limits would be multiplied.
  if (key.rule != nullptr && (key.rule->pattern.body || key.rule->quotas)) {
    return rules.push_back({key.rule->text, options, group.requests});
  }
  if (group.paths.contains("CONNECT")) return rules.push_back({key.site, options, group.requests});
  const auto may = [&key](std::string_view method) {
    return key.rule == nullptr || key.rule->pattern.lists_method(method);
  };
  std::map<std::string, std::vector<std::string>> methods_by_path;
  for (const auto& [method, paths] : group.paths) {
    std::vector<std::string> names;
    if (method != "GET" || may("GET")) names.push_back(method);
    if (method == "GET" && group.has_head && may("HEAD")) names.emplace_back("HEAD");
    for (const std::string& path : paths.tree.patterns(kMostPaths)) {
      std::ranges::copy(names, std::back_inserter(methods_by_path[path]));
    }
  }
  std::vector<Rule> learned;
  for (const auto& [path, methods] : methods_by_path) {
    const std::string pattern =
        fmt::format("{} {}{}", fmt::join(methods, ","), key.site, path == "/**" ? "" : path);
    if (key.rule != nullptr && !is_within(pattern, *key.rule)) {
      return rules.push_back({key.rule->text, options, group.requests});
    }
    // A method that no rule can name has been used.
    if (parse_rule(policy::Effect::kAllow, pattern)) {
      learned.push_back({pattern, options, learned.empty() ? group.requests : 0});
    }
  }
  rules.insert(rules.end(), learned.begin(), learned.end());
}

// Marks and limits also hold for what other rules allow. Those rules, once learned, could lead
// round one that had been narrowed or dropped.
bool Learner::must_stay(const policy::Rule& rule) const {
  if ((rule.marks.empty() && !rule.quotas) || rule.source.starts_with(kPresetSource)) return false;
  return std::ranges::any_of(groups_, [&rule](const auto& entry) {
    return entry.first.rule != &rule && rule.pattern.site.host.matches(entry.second.host);
  });
}

void Learner::add_preset(const Key& key, const Group& group, std::vector<PresetUse>& uses) const {
  const Preset* const preset = presets_[group.fitting_presets.front()].first;
  auto use = std::ranges::find(uses, preset, &PresetUse::preset);
  if (use == uses.end()) use = uses.insert(use, {preset});
  use->requests += group.requests;
  const bool is_its_own = key.credential == preset->name;
  const auto has = [&use](std::string_view start) {
    return std::ranges::any_of(
        use->options, [start](const std::string& option) { return option.starts_with(start); });
  };
  if ((is_its_own ? !preset->needs_key : configured_.contains(key.credential)) &&
      !has("credential")) {
    use->options.push_back("credential: " + key.credential);
  }
  for (const policy::Rule& rule : current_->rules.rules()) {
    if (rule.quotas && rule.source == fmt::format("{}{}", kPresetSource, preset->name) &&
        !has("limits")) {
      use->options.push_back(limits_of(*rule.quotas));
    }
  }
}

Learner::Proposal Learner::propose() const {
  Proposal proposal;
  std::map<const policy::Rule*, std::vector<const std::pair<const Key, Group>*>> by_rule;
  for (const auto& entry : groups_) by_rule[entry.first.rule].push_back(&entry);
  const auto add_all = [&](auto& entries) {
    // One with a credential must come before any that could hide it.
    std::ranges::stable_sort(entries, {},
                             [](const auto* entry) { return entry->first.credential.empty(); });
    for (const auto* const entry : entries) {
      const auto& [key, group] = *entry;
      if (group.fitting_presets.empty()) add_rules(key, group, proposal.rules);
      if (!group.fitting_presets.empty()) add_preset(key, group, proposal.presets);
    }
  };
  // Those of today's rules keep their order, and come first.
  for (const policy::Rule& rule : current_->rules.rules()) {
    auto own = by_rule.extract(&rule);
    if (must_stay(rule)) {
      proposal.rules.push_back({rule.text, options_of({.rule = &rule})});
    } else if (own) {
      add_all(own.mapped());
    }
  }
  for (auto& entry : std::views::reverse(by_rule)) add_all(entry.second);
  // One of today's rules may stand for several sites.
  std::set<std::pair<std::string, std::vector<std::string>>> seen;
  std::erase_if(proposal.rules, [&seen](const Rule& rule) {
    return !seen.emplace(rule.pattern, rule.options).second;
  });
  return proposal;
}

}  // namespace exeat::config
