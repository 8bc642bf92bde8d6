// Which `allow` leaves another nothing to decide.

#include <string>
#include <vector>

#include "policy/decision.h"

namespace exeat::policy {
namespace {

bool covers_place(const Pattern& wide, const Pattern& narrow) {
  return wide.site.port_or_default() == narrow.site.port_or_default() &&
         wide.site.host.covers(narrow.site.host);
}

// For two `allow` rules: all but the methods. A tcp:// rule takes its port's every connection.
bool covers(const Pattern& wide, const Pattern& narrow) {
  const bool same_scheme = wide.site.scheme_or_default() == narrow.site.scheme_or_default();
  return (same_scheme || wide.site.scheme == Scheme::kTcp) && covers_place(wide, narrow) &&
         wide.path.covers(narrow.path);
}

// A tunnel is chosen before there is a request, so any earlier `allow` for its place hides it.
bool hides_tunnel(const Rule& earlier, const Rule& tunnel) {
  const bool only_marks = !tunnel.marks.empty() && !earlier.intercept &&
                          tunnel.has_options_of(Rule{.intercept = false});
  const bool does_the_same =
      (only_marks || earlier.has_options_of(tunnel)) &&
      earlier.pattern.site.scheme_or_default() == tunnel.pattern.site.scheme_or_default();
  return !does_the_same && covers_place(earlier.pattern, tunnel.pattern);
}

}  // namespace

const Rule* RuleSet::hider_of(const Rule& allow) const {
  const Pattern& pattern = allow.pattern;
  std::vector<std::string> open_methods = pattern.methods;
  const Rule* hider = nullptr;
  const auto consider = [&](size_t position) {
    const Rule& earlier = rules_[position];
    if (hider != nullptr || &earlier >= &allow || earlier.effect != Effect::kAllow) return;
    if (!allow.intercept) {
      if (hides_tunnel(earlier, allow)) hider = &earlier;
      return;
    }
    if (!covers(earlier.pattern, pattern)) return;
    if (pattern.methods.empty() && !earlier.pattern.methods.empty()) return;
    std::erase_if(open_methods,
                  [&](const std::string& method) { return earlier.pattern.lists_method(method); });
    if (open_methods.empty()) hider = &earlier;
  };
  if (allow.intercept) {
    index_.over(pattern.site.host, pattern.path.stem(), consider);
  } else {
    index_.over(pattern.site.host, consider);
  }
  return hider;
}

}  // namespace exeat::policy
