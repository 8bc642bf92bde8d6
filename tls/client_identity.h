#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/secret.h"
#include "tls/x509.h"

namespace exeat::tls {

// A certificate and its key, for an origin that wants mutual TLS. Immutable.
struct ClientIdentity {
  // `pem` holds the key, the certificate and any intermediates. An error follows "the secret NAME".
  static Result<std::shared_ptr<const ClientIdentity>> parse(const Secret& pem);

  // The key's own certificate first.
  std::vector<Certificate> chain;
  Key key;
  WallTime expires;
  // Of that certificate.
  std::string fingerprint;
};

}  // namespace exeat::tls
