#include "config/warnings.h"

#include "policy/address_class.h"

namespace exeat::config {
namespace {

// For a rule that lets bytes pass uninspected.
std::optional<std::string> doubt_about_tunnel(const policy::Rule& rule,
                                              const policy::RuleSet& rules) {
  const policy::Site& site = rule.pattern.site;
  if (site.host.is_wildcard()) return std::nullopt;
  const policy::Rule* const bar =
      rules.bar_to_tunnel(site.scheme_or_default(), {site.host.base(), site.port_or_default()});
  if (bar == nullptr || !bar->pattern.looks_inside()) return std::nullopt;
  return fmt::format(
      "nothing passes uninspected to {}, because '{}: {}' ({}) has to see its requests",
      site.host.to_string(), name_of(bar->effect), bar->text, bar->source);
}

std::optional<std::string> doubt_about(const policy::Rule& rule, const policy::RuleSet& rules,
                                       const Origins& origins) {
  if (rule.expires && *rule.expires <= wall_now()) {
    return fmt::format("'{}' expired at {}; remove it", quote(rule), format_time(*rule.expires));
  }
  if (rule.pattern.path.is_root()) {
    return fmt::format("'{}' matches only the path /; remove the '/' to match the whole host",
                       rule.text);
  }
  if (rule.effect != policy::Effect::kAllow) return std::nullopt;
  if (!rule.intercept || !rule.upgrades.empty()) {
    if (auto doubt = doubt_about_tunnel(rule, rules)) return doubt;
  }
  return address_obstacle(rule, rule.pattern.site.host.base(), origins);
}

}  // namespace

std::vector<std::string> warnings(const Snapshot& snapshot) {
  std::vector<std::string> lines;
  for (const auto& entry : snapshot.profiles) {
    if (entry.second->mode == policy::Mode::kObserve) {
      lines.push_back(fmt::format(
          "profile {} only observes, so what no rule matches goes out{}; see `exeat learn`",
          entry.first,
          snapshot.origins.addresses.empty() ? "" : ", also to the names in origins.addresses"));
    }
    for (const policy::Rule& rule : entry.second->rules.rules()) {
      if (const std::optional<std::string> doubt =
              doubt_about(rule, entry.second->rules, snapshot.origins)) {
        lines.push_back(rule.source + ": " + *doubt);
      }
    }
  }
  return lines;
}

std::optional<std::string> address_obstacle(const policy::Rule& allow, const Host& host,
                                            const Origins& origins) {
  const std::optional<IpAddress> address = host.address();
  if (!address || origins.addresses.contains(host.text())) return std::nullopt;
  const policy::AddressClass kind = policy::classify(*address);
  if (kind == policy::AddressClass::kForbidden) {
    return host.text() + " is a metadata, multicast or unspecified address, which no rule opens";
  }
  if (kind == policy::AddressClass::kPublic || allow.private_addresses) return std::nullopt;
  return host.text() + " is a private address, refused unless the rule has private_addresses: true";
}

}  // namespace exeat::config
