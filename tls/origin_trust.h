#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/digest.h"
#include "base/host.h"
#include "base/result.h"
#include "tls/owned.h"
#include "tls/session.h"

namespace exeat::tls {

// What lets the next connection to one origin skip the full handshake. Belongs to one thread.
class Resumption : Pinned {
 public:
  Resumption();
  ~Resumption();

 private:
  friend class OriginTrust;
  friend class Session;
  void keep(const ssl_session_st& ticket, const Sha256& scope);
  void offer(ssl_st& ssl, const Sha256& scope) const;
  void forget() { ticket_.reset(); }

  Owned<ssl_session_st> ticket_;
  Sha256 scope_;
};

// Whom origins are verified against.
struct Roots {
  // PEM.
  std::vector<std::string> extra;
  // No chain is trusted that holds the first certificate of one of these (PEM), even where the
  // system trusts it.
  std::vector<std::string> own_cas;
  // DER, from system_roots().
  std::vector<std::string> system;
};

// The side that faces origins. Verification cannot be turned off. Any thread may call.
class OriginTrust : Pinned {
  // Lets only this class call its constructor, through std::make_shared.
  struct Passkey {
    explicit Passkey() = default;
  };

 public:
  static Result<std::shared_ptr<const OriginTrust>> create(const Roots& roots);
  OriginTrust(Passkey /*unused*/, Owned<ssl_ctx_st> context, std::shared_ptr<Verifier> verifier);
  ~OriginTrust();

  // Offers h2 and http/1.1. The session resumes from `resumption`, which may be null, and puts
  // new tickets there. It may outlive this object.
  Result<std::unique_ptr<Session>> connect(const Host& host,
                                           std::shared_ptr<Resumption> resumption) const;

 private:
  static int on_ticket(ssl_st* ssl, ssl_session_st* ticket);

  Owned<ssl_ctx_st> context_;
  std::shared_ptr<Verifier> verifier_;
  std::string id_;  // Tells our tickets from those verified under other roots.
};

// Fails unless `pem` holds at least one certificate, and no broken one.
Result<> check_certificates(std::string_view pem);

// Those of the system's bundle and of its hashed folders, each once. The second gives them as PEM.
std::vector<std::string> system_roots();
std::string system_roots_pem();

}  // namespace exeat::tls
