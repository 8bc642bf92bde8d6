#pragma once

#include "tests/fuzz/target.h"
#include "tls/authority.h"
#include "tls/interceptor.h"
#include "tls/origin_trust.h"

namespace exeat::fuzz {

// A CA, a server for a.test under it, and the trust that its clients need.
struct Pki {
  Host host = must(Host::parse("a.test"));
  std::unique_ptr<tls::CertificateAuthority> ca =
      must(tls::CertificateAuthority::generate(wall_now()));
  std::unique_ptr<tls::Interceptor> interceptor;
  std::vector<std::string> chain = must(ca->certify(host, interceptor->public_key(), wall_now()));
  std::shared_ptr<const tls::Leaf> leaf = must(interceptor->make_leaf(chain));
  std::shared_ptr<const tls::OriginTrust> trust =
      must(tls::OriginTrust::create({.extra = {ca->certificates_pem()}}));

  explicit Pki(tls::Interceptor::Protocols protocols = tls::Interceptor::Protocols::kBoth)
      : interceptor(must(tls::Interceptor::create(protocols))) {}
};

}  // namespace exeat::fuzz
