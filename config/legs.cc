#include "config/legs.h"

#include <algorithm>

#include "config/presets.h"

namespace exeat::config {
namespace {

using policy::Mark;
using policy::Rule;
using policy::RuleSet;

// Nothing says who writes at a host, so all are suspect but a model, or a service like one: a safe
// outlet that is used under the operator's own account.
bool may_bring_outsiders_text(const Rule& rule) {
  std::string_view source = rule.source;
  if (!source.starts_with(kPresetSource)) return !(rule.safe_outlet && rule.credential);
  source.remove_prefix(kPresetSource.size());
  const Result<const Preset*> preset = find_preset(source);
  return !preset || !(*preset)->needs_key;
}

bool is_marked_tunnel(const Rule& rule, const RuleSet& rules) {
  const policy::Site& site = rule.pattern.site;
  if (rule.intercept || site.host.is_wildcard()) return false;
  const Authority place{site.host.base(), site.port_or_default()};
  return !rules.decide_tunnel(site.scheme_or_default(), place).marks.empty();
}

Legs::Rules unmarked_in(const RuleSet& rules) {
  Legs::Rules suspects;
  std::vector<Rule> marked_first;
  for (const Rule& rule : rules.rules()) {
    if (!rule.marks.empty()) {
      marked_first.push_back(rule);
    } else if (rule.effect == policy::Effect::kAllow && may_bring_outsiders_text(rule)) {
      suspects.push_back(&rule);
    }
  }
  // Marks add up in any order. In this one, a rule is hidden if others mark all that it allows, or
  // if a wider suspect speaks for it.
  size_t position = marked_first.size();
  for (const Rule* const rule : suspects) marked_first.push_back(*rule);
  const RuleSet reordered(std::move(marked_first));
  Legs::Rules unmarked;
  for (const Rule* const rule : suspects) {
    const Rule& copy = reordered.rules()[position++];
    const bool is_covered =
        rule->intercept ? reordered.hider_of(copy) != nullptr : is_marked_tunnel(*rule, rules);
    if (!is_covered) unmarked.push_back(rule);
  }
  return unmarked;
}

}  // namespace

Legs legs_of(const RuleSet& rules) {
  Legs legs{.unmarked = unmarked_in(rules)};
  for (const Rule& rule : rules.rules()) {
    if (rule.effect != policy::Effect::kAllow) continue;
    if ((rule.marks | rule.marks_of_credential()).has(Mark::kPrivate)) {
      legs.private_data.push_back(&rule);
    }
    if (rule.marks.has(Mark::kUntrusted)) legs.untrusted_content.push_back(&rule);
    if (!rule.safe_outlet && rules.hider_of(rule) == nullptr) legs.way_out.push_back(&rule);
  }
  return legs;
}

}  // namespace exeat::config
