#pragma once

#include "base/key_holder.h"
#include "gateway/channel/channel.h"
#include "gateway/identity/issuer_keys.h"
#include "gateway/identity/registrar.h"
#include "gateway/origin/route.h"

namespace exeat::gateway {

// Puts what workers want of the key holder into requests. Any thread may call, and each reply comes
// on the channel's.
class Liaison final : public KeyHolder {
 public:
  explicit Liaison(Channel& channel) : channel_(channel) {}

  void unseal(const std::string& sandbox, std::vector<SecretRef> secrets,
              Reply<std::vector<SecretVersions>> reply) override;
  void lease(Order order, Reply<void> reply) override;
  void doubt(SecretRef lease) override;
  void certify(Host host, std::string public_key, Reply<std::vector<std::string>> reply) override;

  // All of it but `watch_budgets`.
  Registrar registrar();
  IssuerKeys::Fetch issuer_key_sets();
  Network::Password proxy_password();
  Resolver::HostsFile hosts_file();

 private:
  Channel& channel_;
};

}  // namespace exeat::gateway
