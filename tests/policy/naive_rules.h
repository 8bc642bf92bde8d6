#pragma once

#include <algorithm>
#include <vector>

#include "policy/decision.h"

namespace exeat::policy {

// Decides by trying every rule, with no index. The request's path must be plain.
inline Decision decide_naively(const std::vector<Rule>& rules, const Request& request) {
  const PathReading reading{request.head.path(), request.head.path()};
  const auto first = [&](Effect effect) -> const Rule* {
    const auto found = std::ranges::find_if(rules, [&](const Rule& rule) {
      const PathPattern& path = rule.pattern.path;
      return rule.effect == effect && rule.pattern.site.host.matches(request.authority.host) &&
             applies(rule, request) &&
             (effect == Effect::kAllow ? path.matches(reading) : path.matches_widely(reading));
    });
    return found == rules.end() ? nullptr : &*found;
  };
  const Rule* const allow = first(Effect::kAllow);
  if (const Rule* const deny = first(Effect::kDeny)) {
    return {Decision::Outcome::kDeniedByRule, deny};
  }
  if (allow == nullptr) return {};
  if (const Rule* const ask = first(Effect::kAsk)) return {Decision::Outcome::kAsk, ask, allow};
  return {Decision::Outcome::kAllow, allow, allow};
}

inline bool operator==(const Decision& a, const Decision& b) {
  return a.outcome == b.outcome && a.rule == b.rule && a.allowed_by == b.allowed_by;
}

}  // namespace exeat::policy
