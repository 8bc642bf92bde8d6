#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "base/errands.h"
#include "gateway/channel/channel.h"
#include "gateway/channel/requests.h"
#include "gateway/keys/plan.h"
#include "gateway/net/event_loop.h"
#include "tls/authority.h"

namespace exeat::gateway {

class Gateway;

// Answers the traffic process's requests. Each is checked on the control thread, which knows the
// sandboxes, and is then worked on elsewhere if that takes time.
class Desk : Pinned {
 public:
  Desk(EventLoop& loop, Gateway& gateway) : loop_(loop), gateway_(gateway) {}
  ~Desk() { stop(); }

  void start(std::shared_ptr<const tls::CertificateAuthority> authority);
  // As Channel::Events::on_question.
  bool take(uint64_t kind, Opener& question, Channel::Answer answer);
  // When this returns, every leaf of the former CA has been sent.
  void sign_with(std::shared_ptr<const tls::CertificateAuthority> authority);
  void stop();

 private:
  template <typename T = void>
  using Reply = KeyHolder::Reply<T>;

  // These need nothing of the control thread, and are called on the channel's.
  void serve(const requests::Certify& request, const Reply<std::vector<std::string>>& reply);
  void serve(const requests::HostsEntry& request, const Reply<std::vector<IpAddress>>& reply);
  void serve(const requests::AwaitSync& request, const Reply<>& reply);
  void serve(const requests::KeepBodies& request, const Reply<>& reply);

  // These are called on the control thread.
  void serve(const requests::Unseal& request, const Reply<std::vector<SecretVersions>>& reply);
  void serve(const requests::Lease& request, const Reply<>& reply);
  void serve(const requests::ProxyPassword& request, const Reply<SecretVersions>& reply);
  void serve(const requests::IssuerKeySet& request, const Reply<std::string>& reply);
  void serve(const requests::Mark& request, const Reply<>& reply);
  void serve(const requests::Ask& request, const Reply<Ruling>& reply);
  // And these are done there too.
  Result<> answer(const requests::Doubt& request);
  Result<> answer(const requests::EnrolAddress& request);
  Result<> answer(const requests::EnrolJwt& request);
  Result<std::string> answer(const requests::SpendGrant& request);
  Result<> answer(const requests::Revoke& request);
  Result<> answer(const requests::Withdraw& request);
  static Result<> answer(const requests::CatchUp& /*request*/) { return {}; }
  Result<> answer(const requests::NoteNames& request);
  Result<> answer(const requests::NoteSpending& request);

  // Absent unless the sandbox is active.
  std::optional<Plan> plan_of(const std::string& sandbox);

  EventLoop& loop_;
  Gateway& gateway_;
  std::shared_ptr<const tls::CertificateAuthority> authority_;  // Used only by `keys_`.
  // Unseals and signs, so that neither SQL nor signing holds up a request that needs neither.
  EventLoop keys_;
  std::jthread keys_thread_;
  Errands errands_{1};
};

}  // namespace exeat::gateway
