#include "tests/fuzz/world.h"

#include "config/load.h"
#include "gateway/net/socket.h"

namespace exeat::fuzz {
namespace {

constexpr std::string_view kWorldConfig = R"(
version: 1
origins:
  resolvers: ["127.0.0.1:1"]
  addresses: {{plain.test: "{0}", tcp.test: "{0}", a.test: "127.0.0.1", forbidden.test: "{3}"}}
credentials:
  key: {{hosts: ["a.test:{1}", "a.test:{2}"], header: x-api-key}}
profiles:
  default:
    rules:
      - {{allow: "http://plain.test/git/**", git: {{refs: [work]}}}}
      - {{allow: "http://plain.test/mcp", mcp: {{tools: [search]}}}}
      - {{allow: "http://plain.test/kept/**", capture: both}}
      - allow: http://plain.test
      - ask: http://plain.test/ask/**
      - deny: http://plain.test/no/**
      - allow: tcp://tcp.test:7
      - {{allow: "a.test:{1}", credential: key}}
      - {{allow: "a.test:{2}", credential: key}}
)";

// Seeds name the ports of the second and third.
constexpr auto kPorts = std::to_array<uint16_t>({0, 8441, 8442, 0});

UniqueFd listen_on(uint16_t port) {
  return must(gateway::listen_tcp({must(IpAddress::parse("127.0.0.1")), port}));
}

}  // namespace

World::World()
    : trust(must(tls::OriginTrust::create(
          {.extra = {http1_origin.ca->certificates_pem(), http2_origin.ca->certificates_pem()}}))),
      entrance(listen_on(0)) {
  for (size_t place = 0; place < kPlaces; ++place) origins.at(place) = listen_on(kPorts.at(place));
  const auto address_of = [this](Place place) {
    return must(gateway::local_address(origins.at(place).get())).to_string();
  };
  config = must(config::load(
      scratch_file("exeat.yaml", fmt::format(kWorldConfig, address_of(kPlain), kPorts[kTlsHttp1],
                                             kPorts[kTlsHttp2], address_of(kForbidden)))));
}

gateway::Worker::Commons World::commons(gateway::Roster::LookUp look_up) {
  using gateway::Ruling;
  gateway::Registrar registrar;
  registrar.mark = [](auto&, auto, auto&, const auto& done) { done(fail("it stores nothing")); };
  registrar.revoke = [](auto&, auto&) {};
  registrar.ask = [](const gateway::Petition& petition, const auto& done) {
    require(!contains(petition.url, kKey) && !contains(petition.body, kKey));
    if (petition.method == "GET") done({Ruling::Outcome::kDenied});
    if (petition.method == "POST") done({Ruling::Outcome::kApproved});
  };
  registrar.withdraw = [](auto&, auto) {};
  registrar.catch_up = [](const auto& done) { done(); };
  return {*this, gate, *this, issuer_keys, *own.interceptor, 8, registrar, std::move(look_up)};
}

void World::unseal(const std::string& /*sandbox*/, std::vector<SecretRef> secrets,
                   Reply<std::vector<SecretVersions>> reply) {
  std::vector<SecretVersions> values(secrets.size());
  for (size_t i = 0; i < secrets.size(); ++i) {
    if (secrets[i].owner.empty()) values[i].push_back({.version = 1, .value = Secret(kKey)});
  }
  reply(std::move(values));
}

void World::certify(Host host, std::string public_key, Reply<std::vector<std::string>> reply) {
  reply(host == own.host ? own.chain : own.ca->certify(host, public_key, wall_now()));
}

void World::keep(std::unique_ptr<gateway::Capture> capture) { capture->bodies(); }

}  // namespace exeat::fuzz
