#include "config/snapshot.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "config/node.h"

namespace exeat::config {

Result<Secret> KeyPair::read() const {
  constexpr size_t kMaxPemBytes = size_t{1} << 20U;
  const std::string chain = EXEAT_TRY(read_file(certificate_file, kMaxPemBytes));
  const Secret key = Secret::take(EXEAT_TRY(read_file(key_file, kMaxPemBytes)));
  return Secret::join({chain, "\n", key.reveal()});
}

Error KeyPair::blame(const Error& error) const {
  return fail("the pair of {} and {} {}", certificate_file, key_file, error.message);
}

bool OutboundProxy::carries(const Host& host) const {
  if (const std::optional<IpAddress> ip = host.address()) {
    return std::ranges::none_of(bypassed_addresses,
                                [&](const IpRange& range) { return range.holds(*ip); });
  }
  return std::ranges::none_of(bypassed_names,
                              [&](const policy::HostPattern& name) { return name.matches(host); });
}

const std::shared_ptr<const inspect::Detectors>& Profile::detectors_for(
    const policy::Rule& allow) const {
  return allow.inspection ? rule_detectors.at(allow.inspection) : detectors;
}

policy::Decision Profile::decide(const policy::Request& request) const {
  if (request.scheme == Scheme::kTcp) return decide_tunnel(request.scheme, request.authority);
  for (const policy::PackageRules& each : packages) {
    if (const policy::Rule* const refusal = each.refusal(request)) {
      return {policy::Decision::Outcome::kDeniedByRule, refusal};
    }
  }
  return rules.decide(request, mode);
}

policy::Decision Profile::decide_tunnel(Scheme scheme, const Authority& authority) const {
  for (const policy::PackageRules& each : packages) {
    if (const policy::Rule* const bar = each.bar_to_tunnel(authority.host)) {
      return {policy::Decision::Outcome::kDeniedByRule, bar};
    }
  }
  return rules.decide_tunnel(scheme, authority, mode);
}

bool Profile::tunnels(Scheme scheme, const Authority& authority) const {
  const policy::Decision decision = decide_tunnel(scheme, authority);
  return decision.may_go() && !decision.is_observed();
}

void Profile::sum_up_credentials() {
  has_personal_secrets = has_tokens_for_each_sandbox = has_token_urls = false;
  for (const auto& credential : credentials) {
    has_personal_secrets |= credential->is_personal;
    has_tokens_for_each_sandbox |= credential->recipe && credential->recipe->is_for_one_sandbox();
    has_token_urls |= credential->token_url.has_value();
  }
}

std::map<std::string, std::string> Profile::placeholders() const {
  std::map<std::string, std::string> variables;
  for (const auto& credential : credentials) {
    if (!credential->env.empty()) variables[credential->env] = credential->placeholder;
    variables.insert(credential->variables.begin(), credential->variables.end());
  }
  return variables;
}

Result<std::shared_ptr<const Profile>> Snapshot::profile(std::string_view name) const {
  if (const auto found = profiles.find(name); found != profiles.end()) return found->second;
  std::vector<std::string_view> names;
  names.reserve(profiles.size());
  for (const auto& entry : profiles) names.push_back(entry.first);
  return fail("unknown profile '{}'; {}", printable(name), suggest(name, names));
}

const Issuer* Snapshot::issuer(std::string_view iss) const {
  const auto found = std::ranges::find(issuers, iss, &Issuer::issuer);
  return found == issuers.end() ? nullptr : &*found;
}

}  // namespace exeat::config
