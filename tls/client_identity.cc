#include "tls/client_identity.h"

#include <openssl/x509.h>

#include <algorithm>

#include "base/digest.h"
#include "tls/errors.h"

namespace exeat::tls {

Result<std::shared_ptr<const ClientIdentity>> ClientIdentity::parse(const Secret& pem) {
  const ErrorScope errors;
  Result<std::vector<Certificate>> chain = parse_certificates(pem.reveal());
  Result<Key> key = parse_key(pem);
  if (!chain || !key) return fail("must hold a certificate and its unencrypted key, both in PEM");
  const auto own = std::ranges::find_if(*chain, [&key](const Certificate& certificate) {
    return X509_check_private_key(certificate.get(), key->get()) == 1;
  });
  if (own == chain->end()) return fail("has a key that fits none of its certificates");
  std::rotate(chain->begin(), own, own + 1);
  const WallTime expires = not_after(*chain->front());
  std::string fingerprint = sha256(to_der(*chain->front())).hex();
  return std::make_shared<const ClientIdentity>(
      ClientIdentity{std::move(*chain), std::move(*key), expires, std::move(fingerprint)});
}

}  // namespace exeat::tls
