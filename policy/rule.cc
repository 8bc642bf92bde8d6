#include "policy/rule.h"

#include "base/ascii.h"
#include "policy/body/body_pattern.h"

namespace exeat::policy {

Result<Rule> Rule::parse(Effect effect, std::string_view text, ToAscii to_ascii) {
  Pattern pattern = EXEAT_TRY(Pattern::parse(text, to_ascii));
  const bool is_tunnel = effect == Effect::kAllow && pattern.site.scheme == Scheme::kTcp;
  return Rule{.effect = effect,
              .text = std::string(trim(text)),
              .intercept = !is_tunnel,
              .pattern = std::move(pattern)};
}

bool Rule::has_options_of(const Rule& other) const {
  const bool inspects_alike = inspection && other.inspection ? *inspection == *other.inspection
                                                             : inspection == other.inspection;
  return inspects_alike && credential == other.credential && foreign == other.foreign &&
         private_addresses == other.private_addresses && intercept == other.intercept &&
         upgrades == other.upgrades && safe_outlet == other.safe_outlet && capture == other.capture;
}

std::string quote(const Rule& rule) {
  const std::string text = fmt::format("{}: {}", name_of(rule.effect), rule.text);
  return rule.pattern.body ? fmt::format("{}, {}", text, rule.pattern.body->text) : text;
}

const Rule& observing_rule() {
  static const Rule kRule{.effect = Effect::kAllow};
  return kRule;
}

std::string_view name_of(Effect effect) {
  switch (effect) {
    case Effect::kAllow: return "allow";
    case Effect::kAsk: return "ask";
    case Effect::kDeny: return "deny";
  }
  return {};
}

}  // namespace exeat::policy
