#include "config/network.h"

#include "base/ascii.h"
#include "base/file.h"
#include "base/text.h"
#include "config/names.h"
#include "config/outbound_proxy.h"
#include "tls/origin_trust.h"

namespace exeat::config {
namespace {

// Twenty times a bundle of all the public roots.
constexpr size_t kMaxCaFileBytes = size_t{4} << 20U;
constexpr uint16_t kDnsPort = 53;

// Without a port, `port` is 0.
Result<SocketAddress> read_address(const Node& node) {
  const std::string typed = EXEAT_TRY(node.text());
  std::string text = to_lower(typed);
  if (text == "localhost" || text.starts_with("localhost:")) {
    text = fmt::format("127.0.0.1{}", text.substr(std::string_view("localhost").size()));
  }
  if (const std::optional<SocketAddress> address = SocketAddress::parse(text)) return *address;
  return node.error(
      "'{}' is not an IP address with a port from 1 to 65535; write it like "
      "127.0.0.1:8080 or \"[::1]:8080\"",
      printable(typed));
}

Result<SocketAddress> read_listen_address(const Node& node) {
  // Programs disagree on whether ":8080" means this machine or all the world.
  const std::string text = EXEAT_TRY(node.text());
  if (const auto port =
          parse_decimal(std::string_view(text).substr(text.starts_with(':') ? 1 : 0))) {
    return node.error(
        "'{0}' has a port but no address; write 127.0.0.1:{1} for this machine "
        "only, or 0.0.0.0:{1} for every interface",
        text, *port);
  }
  const SocketAddress address = EXEAT_TRY(read_address(node));
  if (address.port != 0) return address;
  return node.error("'{}' has no port; write it like {}", text,
                    SocketAddress{address.ip, 8080}.to_string());
}

Result<Listener::Mode> read_mode(const Node& node) {
  if (equals_ignoring_case(node.scalar, "dns")) {
    return node.error("DNS belongs to a transparent listener; add 'dns: ADDRESS' to that one");
  }
  const size_t chosen = EXEAT_TRY(node.choice({"proxy", "transparent", "api", "metrics"}));
  return chosen == 0 ? Listener::Mode::kProxy : Listener::Mode::kTransparent;
}

Result<> read_identity(const Node& node, Listener& listener) {
  if (listener.profile.empty()) {
    return node.error(
        "a listener without a 'profile' knows sandboxes by their tokens; remove 'identity'");
  }
  listener.is_one_sandbox = EXEAT_TRY(node.choice({"source", "listener"})) == 1;
  return {};
}

Result<> read_dns(const Node& node, Listener& listener) {
  if (listener.mode != Listener::Mode::kTransparent) {
    return node.error("a proxy's clients need no DNS; remove 'dns', or write 'mode: transparent'");
  }
  listener.dns = EXEAT_TRY(read_listen_address(node));
  if (listener.dns->ip.is_v4()) return {};
  return node.error(
      "'dns' gives out IPv4 addresses, and must have one itself; write it like 127.0.0.1:5353");
}

Result<std::string> read_roots(const Node& node, std::string_view folder) {
  const std::string path = EXEAT_TRY(node.path(folder));
  std::string pem = EXEAT_TRY(node.locate(read_file(path, kMaxCaFileBytes)));
  const Result<> checked = tls::check_certificates(pem);
  if (!checked) return node.error("{}: {}", path, checked.error().message);
  return pem;
}

Result<> read_listener_tls(const Node& node, std::string_view folder, Listener& listener) {
  listener.identity = EXEAT_TRY(read_key_pair(node, folder));
  if (const Node* const roots = node.find("client_ca")) {
    listener.client_roots = EXEAT_TRY(read_roots(*roots, folder));
  }
  const bool needs_it = !listener.identity.key_file.empty() || !listener.client_roots.empty();
  const Node* const tls = node.find("tls");
  listener.is_secure = tls != nullptr ? EXEAT_TRY(tls->flag()) : needs_it;
  if (needs_it && !listener.is_secure) {
    return tls->error("'certificate' and 'client_ca' need TLS; remove them, or 'tls: false'");
  }
  if (listener.is_secure && listener.mode != Listener::Mode::kProxy) {
    return node.error(
        "a transparent listener's clients speak TLS to their origins, not to it; write 'mode: "
        "proxy', or remove 'tls', 'certificate' and 'client_ca'");
  }
  return {};
}

Result<std::vector<IpRange>> read_balancers(const Node& node) {
  std::vector<IpRange> balancers;
  for (const Node& item : node.items()) {
    const std::string text = EXEAT_TRY(item.text());
    const std::optional<IpRange> range = IpRange::parse(trim(text));
    if (!range || range->bits == 0) {
      return item.error(
          "whoever sends a PROXY header can pose as any address, so '{}' will not do; name the "
          "balancers, like [10.0.0.5, 10.1.0.0/24]",
          printable(text));
    }
    balancers.push_back(*range);
  }
  return balancers;
}

Result<Listener> read_listener(const Node& node, const Snapshot& snapshot) {
  if (node.kind == Node::Kind::kText) {
    return node.error(
        "a listener has keys; write it like "
        "'- {{mode: proxy, address: \"127.0.0.1:8080\"}}'");
  }
  EXEAT_TRY(node.check_keys({"mode", "address", "profile", "identity", "dns", "tls", "certificate",
                             "key", "client_ca", "proxy_protocol"}));
  Listener listener;
  if (const Node* const mode = node.find("mode")) listener.mode = EXEAT_TRY(read_mode(*mode));
  const Node* const address = EXEAT_TRY(node.require("address"));
  listener.address = EXEAT_TRY(read_listen_address(*address));
  if (const Node* const profile = node.find("profile")) {
    listener.profile = EXEAT_TRY(profile->text());
    EXEAT_TRY(profile->locate(snapshot.profile(listener.profile)));
  } else if (listener.mode == Listener::Mode::kTransparent) {
    return node.error("a transparent listener gets no tokens, so it needs a 'profile'; add one");
  }
  if (const Node* const identity = node.find("identity")) {
    EXEAT_TRY(read_identity(*identity, listener));
  }
  if (const Node* const dns = node.find("dns")) EXEAT_TRY(read_dns(*dns, listener));
  EXEAT_TRY(read_listener_tls(node, parent_folder(snapshot.file), listener));
  listener.balancers = EXEAT_TRY(read_balancers(node.part("proxy_protocol")));
  return listener;
}

bool is_service(const Node& node) {
  const std::string mode = to_lower(trim(node.part("mode").scalar));
  return mode == "api" || mode == "metrics";
}

Result<Service> read_service(const Node& node, std::string_view folder) {
  const bool is_api = equals_ignoring_case(trim(node.part("mode").scalar), "api");
  EXEAT_TRY(is_api ? node.check_keys({"mode", "address", "certificate", "key"})
                   : node.check_keys({"mode", "address"}));
  Service service{.mode = is_api ? Service::Mode::kApi : Service::Mode::kMetrics};
  const Node* const address = EXEAT_TRY(node.require("address"));
  service.address = EXEAT_TRY(read_listen_address(*address));
  service.identity = EXEAT_TRY(read_key_pair(node, folder));
  return service;
}

bool collide(const SocketAddress& a, const SocketAddress& b) {
  if (a.port != b.port || a.ip.is_v4() != b.ip.is_v4()) return false;
  return a.ip == b.ip || a.ip.is_unspecified() || b.ip.is_unspecified();
}

Result<> add_address(const Node& member, Origins& origins) {
  const policy::Site site = EXEAT_TRY(member.locate(parse_site(member.key)));
  if (site.host.is_wildcard() || site.port) {
    return member.error("'addresses' takes whole names; write '{}' with no '*' and no port",
                        printable(member.key));
  }
  const std::string& name = site.host.base().text();
  const SocketAddress address = EXEAT_TRY(read_address(member));
  if (origins.addresses.emplace(name, address).second) return {};
  return member.error("duplicate address for {}; keep one of them", name);
}

}  // namespace

Result<KeyPair> read_key_pair(const Node& node, std::string_view folder) {
  KeyPair pair;
  if (node.find("certificate") == nullptr && node.find("key") == nullptr) return pair;
  const Node* const certificate = EXEAT_TRY(node.require("certificate"));
  const Node* const key = EXEAT_TRY(node.require("key"));
  pair.certificate_file = EXEAT_TRY(certificate->path(folder));
  pair.key_file = EXEAT_TRY(key->path(folder));
  return pair;
}

Result<> read_listeners(const Node& section, Snapshot& snapshot) {
  std::vector<SocketAddress> taken;
  std::vector<SocketAddress> taken_for_dns;
  const auto take = [](std::vector<SocketAddress>& earlier, const SocketAddress& address) {
    const auto found =
        std::ranges::find_if(earlier, [&](const auto& other) { return collide(other, address); });
    const std::string rival = found != earlier.end() ? found->to_string() : "";
    earlier.push_back(address);
    return rival;
  };
  for (const Node& item : section.items()) {
    Listener listener;
    if (is_service(item)) {
      listener.address =
          snapshot.services
              .emplace_back(EXEAT_TRY(read_service(item, parent_folder(snapshot.file))))
              .address;
    } else {
      listener = snapshot.listeners.emplace_back(EXEAT_TRY(read_listener(item, snapshot)));
    }
    if (const std::string rival = listener.dns ? take(taken_for_dns, *listener.dns) : "";
        !rival.empty()) {
      return item.error("an earlier listener has its 'dns' at {}; give this one another port",
                        rival);
    }
    if (const std::string rival = take(taken, listener.address); !rival.empty()) {
      return item.error("duplicate listener: an earlier one has {}; give this one another port",
                        rival);
    }
  }
  return {};
}

Result<Origins> read_origins(const Node& section, std::string_view folder) {
  EXEAT_TRY(section.check_keys({"ca_files", "addresses", "resolvers", "proxy"}));
  Origins origins;
  for (const Node& item : section.part("ca_files").items()) {
    origins.extra_roots.push_back(EXEAT_TRY(read_roots(item, folder)));
  }
  const std::span<const Node> addresses = EXEAT_TRY(section.part("addresses").members());
  for (const Node& member : addresses) EXEAT_TRY(add_address(member, origins));
  for (const Node& item : section.part("resolvers").items()) {
    SocketAddress resolver = EXEAT_TRY(read_address(item));
    if (resolver.port == 0) resolver.port = kDnsPort;
    origins.resolvers.push_back(resolver);
  }
  if (const Node* const proxy = section.find("proxy")) {
    origins.proxy = EXEAT_TRY(read_outbound_proxy(*proxy));
  }
  return origins;
}

}  // namespace exeat::config
