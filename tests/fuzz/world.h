#pragma once

#include <array>
#include <list>

#include "gateway/traffic/worker.h"
#include "tests/fuzz/pki.h"

namespace exeat::fuzz {

// All that a worker needs around it: listeners on loopback, a config that leads only to those, and
// a stand-in for the key holder.
struct World final : KeyHolder, gateway::CaptureSink {
  // The origins, by what they speak. No rule leads to the last.
  enum Place : uint8_t { kPlain, kTlsHttp1, kTlsHttp2, kForbidden, kPlaces };

  World();

  gateway::Worker::Commons commons(gateway::Roster::LookUp look_up);

  void unseal(const std::string& sandbox, std::vector<SecretRef> secrets,
              Reply<std::vector<SecretVersions>> reply) override;
  void lease(Order /*order*/, Reply<void> reply) override { reply(fail("it mints nothing")); }
  void doubt(SecretRef /*lease*/) override {}
  void certify(Host host, std::string public_key, Reply<std::vector<std::string>> reply) override;
  void keep(std::unique_ptr<gateway::Capture> capture) override;

  Pki own;
  // One CA would do for both, but the server's leaf key is its interceptor's.
  Pki http1_origin{tls::Interceptor::Protocols::kHttp1Only};
  Pki http2_origin;
  std::shared_ptr<const tls::OriginTrust> trust;
  UniqueFd entrance;
  std::array<UniqueFd, kPlaces> origins;
  std::shared_ptr<const config::Snapshot> config;
  gateway::Gate gate;
  gateway::IssuerKeys issuer_keys{{}};
};

}  // namespace exeat::fuzz
