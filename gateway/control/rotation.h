#pragma once

#include <string_view>

#include "audit/log.h"
#include "gateway/control/keep.h"
#include "gateway/control/stored_authority.h"

namespace exeat::gateway {

// The CA's life: it warns of the end, announces a successor, and hands over to it on time.
class Rotation : Pinned {
 public:
  // Once it has returned, no handshake gets a leaf of the former CA.
  using SignWith = std::function<void(std::shared_ptr<const tls::CertificateAuthority>)>;

  Rotation(EventLoop& loop, StoredAuthorities authorities, Keep& keep, audit::Log& log,
           SignWith sign_with);

  const StoredAuthorities& authorities() const { return authorities_; }

  // Has the next CA take over after `overlap`, or when the signer expires if that is sooner. If
  // there is a next CA already, only its time changes: some sandboxes may trust it by now.
  Result<> announce(Duration overlap, std::string_view actor);
  // Hands over if it is time, and else sees to it that this happens while the loop runs.
  Result<> hand_over_when_due();
  // After another gateway has changed them.
  Result<> catch_up();
  // Fails if the signer has expired. From here on, warns daily once that is near.
  Result<> watch_expiry();

 private:
  Result<> publish(std::string_view action, const Successor& next, std::string_view actor);
  void warn_if_near_expiry();

  StoredAuthorities authorities_;
  Keep& keep_;
  audit::Log& log_;
  SignWith sign_with_;
  Timer handover_timer_;
  Timer warning_timer_;
};

}  // namespace exeat::gateway
