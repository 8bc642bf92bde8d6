#pragma once

#include <memory>
#include <thread>

#include "base/key_holder.h"
#include "gateway/net/event_loop.h"
#include "tls/authority.h"
#include "vault/broker/broker.h"

namespace exeat::gateway {

Result<std::vector<SecretVersions>> unseal_all(vault::Broker& broker,
                                               const std::vector<SecretRef>& secrets);

// Holds the keys in this process, and works on a thread of its own, so that neither SQL nor signing
// ever holds up a worker.
class LocalKeyHolder final : public KeyHolder {
 public:
  LocalKeyHolder(vault::Broker& broker, std::shared_ptr<const tls::CertificateAuthority> authority);
  ~LocalKeyHolder() override { stop(); }

  // No reply is called after this returns.
  void stop();
  // When this returns, every reply with a leaf of the former CA has been made. Not after stop().
  void sign_with(std::shared_ptr<const tls::CertificateAuthority> authority);

  void unseal(std::vector<SecretRef> secrets, Reply<std::vector<SecretVersions>> reply) override;
  void lease(Order order, Reply<void> reply) override;
  void doubt(SecretRef lease) override { broker_.doubt(lease); }
  void certify(Host host, std::string public_key, Reply<std::vector<std::string>> reply) override;

 private:
  vault::Broker& broker_;
  std::shared_ptr<const tls::CertificateAuthority> authority_;  // Used only on the thread.
  EventLoop loop_;
  std::thread thread_;
};

}  // namespace exeat::gateway
