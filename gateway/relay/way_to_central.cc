#include "gateway/relay/way_to_central.h"

#include "base/file.h"

namespace exeat::gateway {
namespace {

void no_password(const std::string& /*secret*/, const KeyHolder::Reply<SecretVersions>& reply) {
  reply(fail("a launcher has no vault"));
}

Result<std::shared_ptr<const tls::ClientIdentity>> identity_of(const config::KeyPair& files) {
  if (files.certificate_file.empty()) return nullptr;
  auto identity = tls::ClientIdentity::parse(EXEAT_TRY(files.read()));
  return identity ? std::move(identity) : files.blame(identity.error());
}

}  // namespace

Result<std::shared_ptr<const WayToCentral>> WayToCentral::open(
    EventLoop& loop, std::shared_ptr<const config::Snapshot> config) {
  auto identity = EXEAT_TRY(identity_of(config->central.value().identity));
  auto trust =
      EXEAT_TRY(tls::OriginTrust::create({config->origins.extra_roots, {}, tls::system_roots()}));
  return std::make_shared<const WayToCentral>(WayToCentral{
      std::make_shared<Network>(loop, no_password, std::move(config), std::move(trust)),
      std::move(identity)});
}

Route WayToCentral::route_to(const Url& url) {
  return {.sandbox = std::make_shared<const Sandbox>(),
          .scheme = url.scheme,
          .authority = url.authority,
          .private_addresses = true,
          .skips_proxy = url.is_loopback()};
}

Result<std::unique_ptr<tls::Session>> WayToCentral::session_for(const Url& url) const {
  if (url.scheme != Scheme::kHttps) return nullptr;
  std::unique_ptr<tls::Session> session =
      EXEAT_TRY(network->trust->connect(url.authority.host, nullptr));
  session->offer_only_http1();
  if (identity) EXEAT_TRY(session->identify_as(*identity));
  return session;
}

}  // namespace exeat::gateway
