#include "gateway/origin/addresses.h"

#include <algorithm>

#include "gateway/net/socket.h"
#include "policy/address_class.h"

namespace exeat::gateway {
namespace {

constexpr size_t kMaxAddresses = 16;
constexpr uint64_t kMaxLookupsForSandbox = 256;

// A look-up cannot be cancelled, so it is charged until it is answered, whoever still waits.
struct LookupCharge {
  explicit LookupCharge(std::shared_ptr<const Sandbox> payer)
      : sandbox(std::move(payer)), charge(sandbox->usage.lookups) {}

  std::shared_ptr<const Sandbox> sandbox;
  Charge charge;
};

bool is_own_listener(const config::Snapshot& config, const SocketAddress& address) {
  const auto is_reached = [&address](const auto& listener) {
    if (listener.address.port != address.port) return false;
    return listener.address.ip.is_unspecified() ? is_own_address(address.ip)
                                                : listener.address.ip == address.ip;
  };
  return std::ranges::any_of(config.listeners, is_reached) ||
         std::ranges::any_of(config.services, is_reached);
}

std::optional<Denial> guard(const config::Snapshot& config, const SocketAddress& address,
                            bool private_allowed) {
  const policy::AddressClass kind = policy::classify(address.ip);
  if (kind == policy::AddressClass::kForbidden || is_own_listener(config, address)) {
    return Denial{Reason::kPrivateAddress,
                  "leads to an address that no rule can open. Retrying will not help.",
                  address.to_string()};
  }
  if (kind == policy::AddressClass::kPublic || private_allowed) return std::nullopt;
  return Denial{Reason::kPrivateAddress,
                "leads to a private address. Retrying will not help. An operator can open it with "
                "`private_addresses: true` on the rule.",
                address.to_string()};
}

// The families take turns, IPv4 first, so that a broken one costs a single delay.
std::vector<SocketAddress> in_dialing_order(std::vector<IpAddress> ips, uint16_t port) {
  const auto first_v6 =
      std::stable_partition(ips.begin(), ips.end(), [](const IpAddress& ip) { return ip.is_v4(); });
  std::vector<SocketAddress> ordered;
  for (auto v4 = ips.begin(), v6 = first_v6; v4 != first_v6 || v6 != ips.end();) {
    if (v4 != first_v6) ordered.push_back({*v4++, port});
    if (v6 != ips.end()) ordered.push_back({*v6++, port});
  }
  return ordered;
}

Addresses guard_all(const config::Snapshot& config, std::vector<SocketAddress> addresses,
                    bool private_allowed) {
  for (const SocketAddress& address : addresses) {
    if (auto denial = guard(config, address, private_allowed)) return *denial;
  }
  addresses.resize(std::min(addresses.size(), kMaxAddresses));
  return addresses;
}

void look_up(Network& network, const Route& route, const std::function<void(Addresses)>& reply) {
  const std::string& name = route.authority.host.text();
  const auto paid = std::make_shared<LookupCharge>(route.sandbox);
  if (!network.resolver.is_looking_up(name) && !paid->charge.set(1, kMaxLookupsForSandbox)) {
    return reply(Denial{Reason::kRateLimited,
                        fmt::format("must wait: {} names are being looked up for this sandbox.",
                                    kMaxLookupsForSandbox)});
  }
  network.resolver.resolve(name, [config = network.config, route, reply,
                                  paid](const Resolver::Answer& answer) {
    if (!answer) {
      return reply(
          Denial{Reason::kOriginUnreachable,
                 fmt::format("failed: the name does not resolve ({}).", answer.error().message)});
    }
    const std::vector<SocketAddress> addresses = in_dialing_order(*answer, route.authority.port);
    if (route.opens_metadata) return reply(addresses);
    reply(guard_all(*config, addresses, route.private_addresses));
  });
}

}  // namespace

std::optional<SocketAddress> fixed_address(const config::Snapshot& config,
                                           const Authority& authority) {
  const auto entry = config.origins.addresses.find(authority.host.text());
  if (entry == config.origins.addresses.end()) return std::nullopt;
  return SocketAddress{entry->second.ip,
                       entry->second.port != 0 ? entry->second.port : authority.port};
}

void find_addresses(Network& network, const Route& route,
                    const std::function<void(Addresses)>& reply) {
  const config::Snapshot& config = *network.config;
  if (const std::optional<SocketAddress> fixed = fixed_address(config, route.authority)) {
    return reply(guard_all(config, {*fixed}, true));
  }
  if (const std::optional<IpAddress> literal = route.authority.host.address()) {
    return reply(guard_all(config, {{*literal, route.authority.port}}, route.private_addresses));
  }
  look_up(network, route, reply);
}

}  // namespace exeat::gateway
