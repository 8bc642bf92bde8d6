#include "config/snapshot.h"

#include <algorithm>

#include "base/text.h"
#include "config/node.h"

namespace exeat::config {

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

std::map<std::string, std::string> Profile::placeholders() const {
  std::map<std::string, std::string> variables;
  for (const auto& credential : credentials) {
    if (!credential->env.empty()) variables[credential->env] = credential->placeholder;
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

}  // namespace exeat::config
