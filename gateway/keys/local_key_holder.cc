#include "gateway/keys/local_key_holder.h"

#include <future>

namespace exeat::gateway {

Result<std::vector<SecretVersions>> unseal_all(vault::Broker& broker,
                                               const std::vector<SecretRef>& secrets) {
  std::vector<SecretVersions> unsealed;
  for (const SecretRef& secret : secrets) {
    SecretVersions versions = EXEAT_TRY(broker.unseal(secret));
    unsealed.push_back(std::move(versions));
  }
  return unsealed;
}

LocalKeyHolder::LocalKeyHolder(vault::Broker& broker,
                               std::shared_ptr<const tls::CertificateAuthority> authority)
    : broker_(broker), authority_(std::move(authority)), thread_([this] { loop_.run(); }) {}

void LocalKeyHolder::stop() {
  loop_.stop();
  if (thread_.joinable()) thread_.join();
}

void LocalKeyHolder::sign_with(std::shared_ptr<const tls::CertificateAuthority> authority) {
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> pending = done->get_future();
  loop_.post([this, authority = std::move(authority), done] {
    authority_ = authority;
    done->set_value();
  });
  pending.wait();
}

void LocalKeyHolder::unseal(std::vector<SecretRef> secrets,
                            Reply<std::vector<SecretVersions>> reply) {
  loop_.post([this, secrets = std::move(secrets), reply = std::move(reply)] {
    reply(unseal_all(broker_, secrets));
  });
}

// The reply queues up behind the unsealing that a new token has set off on other workers.
void LocalKeyHolder::lease(Order order, Reply<void> reply) {
  broker_.lease(order, [this, reply = std::move(reply)](const Result<>& leased) {
    loop_.post([reply, leased] { reply(leased); });
  });
}

void LocalKeyHolder::certify(Host host, std::string public_key,
                             Reply<std::vector<std::string>> reply) {
  loop_.post([this, host = std::move(host), key = std::move(public_key), reply = std::move(reply)] {
    reply(authority_->certify(host, key, wall_now()));
  });
}

}  // namespace exeat::gateway
