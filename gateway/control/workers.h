#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "base/file.h"
#include "gateway/entry/door.h"
#include "gateway/exchange/counters.h"
#include "gateway/fleet/gate.h"
#include "gateway/identity/registrar.h"
#include "gateway/identity/sandbox.h"
#include "gateway/keys/local_key_holder.h"
#include "gateway/keys/use_book.h"
#include "tls/interceptor.h"
#include "tls/origin_trust.h"

namespace exeat::audit {
class Log;
}

namespace exeat::gateway {

class CaptureSink;
class IssuerKeys;
class Worker;

// The data path, as the control thread sees it. Each call returns once every worker has acted on
// it, so a command that has returned is live. Until start() there are none, and calls do nothing.
class Workers : Pinned {
 public:
  struct Setup {
    uint32_t count;
    audit::Log& log;
    CaptureSink& captures;
    vault::Broker& broker;
    IssuerKeys& issuer_keys;
    std::shared_ptr<const tls::CertificateAuthority> authority;
    Registrar registrar;
  };

  Workers();
  ~Workers();

  Result<> start(const Setup& setup);
  // Cuts what is still open.
  void stop();

  void configure(const std::shared_ptr<const config::Snapshot>& config,
                 const std::shared_ptr<const tls::OriginTrust>& trust,
                 std::span<const Standing> sandboxes);
  void amend(std::span<const Standing> sandboxes);
  void update(std::span<const Standing> sandboxes);
  void update(const Standing& standing) { update({&standing, 1}); }
  void forget(const Standing& standing);
  // Errands may call this one too.
  void forget_secrets(const std::set<SecretRef>& secrets);
  // Cuts the exchanges that use this one.
  void withdraw(const SecretRef& secret);
  // No later handshake gets a leaf of the former CA.
  void sign_with(std::shared_ptr<const tls::CertificateAuthority> authority);

  // Replaces any listener of this name. `dns` may be empty.
  void listen(const std::string& name, Door door, UniqueFd listener, UniqueFd dns);
  void stop_listening(const std::string& name);

  // The latest use of each secret since the last call.
  UseBook::Uses take_uses();
  // These two wait for no worker.
  Counters::Totals totals() const;
  Duration longest_stall() const;

  Gate& gate() { return gate_; }
  const Gate& gate() const { return gate_; }
  // Only after start().
  KeyHolder& keys() { return *keys_; }

  void give_notice();
  void drain();
  bool are_idle();

 private:
  void on_each(const std::function<void(Worker&)>& work);
  void deal(Worker& acceptor, UniqueFd socket, const std::shared_ptr<const Door>& door);

  Gate gate_;
  std::unique_ptr<tls::Interceptor> interceptor_;
  std::unique_ptr<LocalKeyHolder> keys_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::thread> threads_;
  size_t listeners_opened_ = 0;
  std::atomic<size_t> connections_dealt_ = 0;
};

}  // namespace exeat::gateway
