#include "gateway/exchange/rule_denial.h"

namespace exeat::gateway {

Denial denial_for(const policy::Decision& decision, std::string_view request_id) {
  using enum policy::Decision::Outcome;
  switch (decision.outcome) {
    case kDeniedByRule:
      return {
          Reason::kDeniedByRule,
          fmt::format("is denied by the rule `{}`. Retrying will not help.", decision.rule->text)};
    case kAmbiguousPath:
      return {Reason::kBadRequest,
              "has a path that servers read in different ways, and the rules do not treat those "
              "alike. Send it without dot segments, doubled or escaped slashes, or semicolons."};
    default:
      return {Reason::kNoRule,
              fmt::format("is not allowed for this sandbox. Retrying will not help. An operator "
                          "can allow it with: exeat allow --from {}",
                          request_id)};
  }
}

Denial barred_from_tunnel(const policy::Rule& bar) {
  return {Reason::kDeniedByRule,
          fmt::format("is denied, because its bytes would pass uninspected, and could get round "
                      "the rule `{}: {}`. Retrying will not help.",
                      name_of(bar.effect), bar.text)};
}

}  // namespace exeat::gateway
