#include "gateway/traffic/liaison.h"

#include "gateway/channel/calls.h"

namespace exeat::gateway {
namespace {

std::function<void(Result<>)> whatever_the_outcome(std::function<void()> done) {
  return [done = std::move(done)](const Result<>& /*outcome*/) { done(); };
}

}  // namespace

void Liaison::unseal(const std::string& sandbox, std::vector<SecretRef> secrets,
                     Reply<std::vector<SecretVersions>> reply) {
  ask(channel_, requests::Unseal{sandbox, std::move(secrets)}, std::move(reply));
}

void Liaison::lease(Order order, Reply<void> reply) {
  ask(channel_, requests::Lease{order.sandbox, order.lease, order.recipe}, std::move(reply));
}

void Liaison::doubt(SecretRef lease) { tell(channel_, requests::Doubt{std::move(lease)}); }

void Liaison::certify(Host host, std::string public_key, Reply<std::vector<std::string>> reply) {
  ask(channel_, requests::Certify{host.text(), std::move(public_key)}, std::move(reply));
}

Registrar Liaison::registrar() {
  Registrar registrar;
  registrar.enrol = [this](const SocketAddress& listener, const IpAddress& source, auto done) {
    ask(channel_, requests::EnrolAddress{listener, source}, whatever_the_outcome(std::move(done)));
  };
  registrar.enrol_claimed = [this](const std::string& token, auto done) {
    ask(channel_, requests::EnrolJwt{token}, whatever_the_outcome(std::move(done)));
  };
  registrar.spend = [this](const std::string& id, const std::string& credential, auto done) {
    ask(channel_, requests::SpendGrant{id, credential}, std::move(done));
  };
  registrar.save_names = [this](const std::string& id) { tell(channel_, requests::NoteNames{id}); };
  registrar.mark = [this](const std::string& id, policy::Marks marks, const Cause& cause,
                          auto done) {
    ask(channel_, requests::Mark{id, marks, cause}, std::move(done));
  };
  registrar.revoke = [this](const std::string& id, const Cause& cause) {
    tell(channel_, requests::Revoke{id, cause});
  };
  registrar.ask = [this](Petition petition, auto done) {
    ask(channel_, requests::Ask{std::move(petition)},
        [done = std::move(done)](const Result<Ruling>& ruling) {
          if (ruling) done(*ruling);
        });
  };
  registrar.withdraw = [this](const std::string& id, std::string_view why) {
    tell(channel_, requests::Withdraw{id, std::string(why)});
  };
  registrar.catch_up = [this](auto done) {
    ask(channel_, requests::CatchUp{}, whatever_the_outcome(std::move(done)));
  };
  return registrar;
}

IssuerKeys::Fetch Liaison::issuer_key_sets() {
  return [this](const std::string& issuer, auto reply) {
    ask(channel_, requests::IssuerKeySet{issuer}, std::move(reply));
  };
}

Network::Password Liaison::proxy_password() {
  return [this](const std::string& /*secret*/, auto reply) {
    ask(channel_, requests::ProxyPassword{}, std::move(reply));
  };
}

Resolver::HostsFile Liaison::hosts_file() {
  return [this](const std::string& name, auto reply) {
    ask(channel_, requests::HostsEntry{name},
        [reply = std::move(reply)](const Result<std::vector<IpAddress>>& listed) {
          reply(listed ? *listed : std::vector<IpAddress>());
        });
  };
}

}  // namespace exeat::gateway
