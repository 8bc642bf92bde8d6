#include "gateway/control/desk.h"

#include <algorithm>
#include <future>

#include "base/diagnostics.h"
#include "base/thread.h"
#include "gateway/channel/calls.h"
#include "gateway/gateway.h"
#include "gateway/keys/keyring.h"

namespace exeat::gateway {
namespace {

template <typename Message>
constexpr bool kSkipsControlThread =
    std::is_same_v<Message, requests::Certify> || std::is_same_v<Message, requests::HostsEntry> ||
    std::is_same_v<Message, requests::AwaitSync> || std::is_same_v<Message, requests::KeepBodies>;

}  // namespace

void Desk::start(std::shared_ptr<const tls::CertificateAuthority> authority) {
  authority_ = std::move(authority);
  keys_thread_ = start_thread("exeat-keys", [this](const std::stop_token&) { keys_.run(); });
}

void Desk::stop() {
  keys_.stop();
  keys_thread_ = {};
  errands_.stop();
}

void Desk::sign_with(std::shared_ptr<const tls::CertificateAuthority> authority) {
  if (!keys_thread_.joinable()) return;
  const auto done = std::make_shared<std::promise<void>>();
  keys_.post([this, authority = std::move(authority), done] {
    authority_ = authority;
    done->set_value();
  });
  done->get_future().wait();
}

bool Desk::take(uint64_t kind, Opener& question, Channel::Answer answer_by) {
  const auto route = [this]<typename Message>(Message&& request, const ReplyTo<Message>& reply) {
    if constexpr (kSkipsControlThread<Message>) {
      serve(request, reply);
    } else if constexpr (requires { serve(request, reply); }) {
      loop_.post(
          [this, request = std::forward<Message>(request), reply] { serve(request, reply); });
    } else {
      loop_.post([this, request = std::forward<Message>(request), reply] {
        reply(this->answer(request));
      });
    }
  };
  return dispatch<requests::Table>(kind, question, std::move(answer_by), route);
}

// Any host, since even a denial is sent inside TLS.
void Desk::serve(const requests::Certify& request, const Reply<std::vector<std::string>>& reply) {
  keys_.post([this, request, reply] {
    const std::optional<Host> host = Host::parse(request.host);
    reply(host ? authority_->certify(*host, request.public_key, wall_now())
               : fail("that is no host"));
  });
}

void Desk::serve(const requests::HostsEntry& request, const Reply<std::vector<IpAddress>>& reply) {
  const std::optional<Host> host = Host::parse(request.host);
  if (host) errands_.run("hosts", [host, reply] { reply(Resolver::in_hosts_file(host->text())); });
}

void Desk::serve(const requests::AwaitSync& /*request*/, const Reply<>& reply) {
  gateway_.log_->when_synced([reply](bool is_synced) {
    reply(is_synced ? Result<>() : fail("the log cannot be synced"));
  });
}

void Desk::serve(const requests::KeepBodies& request, const Reply<>& reply) {
  errands_.run("bodies",
               [this, request, reply] { reply(gateway_.custody_.bodies().keep(request.bodies)); });
}

std::optional<Plan> Desk::plan_of(const std::string& sandbox) {
  const std::vector<Registry::Entry*> found = gateway_.registry_.entries_among({sandbox});
  if (found.empty() || !found.front()->end_reason_at(wall_now()).empty()) return std::nullopt;
  return Plan(found.front()->terms, found.front()->row.user, sandbox);
}

void Desk::serve(const requests::Unseal& request, const Reply<std::vector<SecretVersions>>& reply) {
  const std::optional<Plan> plan = plan_of(request.sandbox);
  const auto is_needed = [&plan](const SecretRef& secret) { return plan->needs.contains(secret); };
  if (!plan || !std::ranges::all_of(request.secrets, is_needed)) {
    return reply(fail("the sandbox has ended, or its rules have just changed"));
  }
  keys_.post([this, request, reply, withheld = plan->withheld] {
    Result<std::vector<SecretVersions>> unsealed =
        gateway_.brokerage_.broker().unseal_all(request.secrets);
    for (size_t i = 0; unsealed && i < request.secrets.size(); ++i) {
      if (withheld.contains(request.secrets[i])) (*unsealed)[i] = imprints_of((*unsealed)[i]);
    }
    reply(std::move(unsealed));
  });
}

void Desk::serve(const requests::Lease& request, const Reply<>& reply) {
  const std::optional<Plan> plan = plan_of(request.sandbox);
  if (!plan) return reply({});
  const auto loan = std::ranges::find(plan->loans, request.lease, &Loan::key);
  if (loan == plan->loans.end() || loan->recipe == 0 || loan->recipe != request.recipe) {
    return reply(fail("the config has just changed; try again"));
  }
  const Order order{loan->key, loan->recipe, loan->credential->is_personal ? plan->user : "",
                    request.sandbox};
  // The reply queues up behind the unsealing that a new token has set off on other workers.
  gateway_.brokerage_.broker().lease(order, [this, reply](const Result<>& leased) {
    loop_.post([this, reply, leased] { keys_.post([reply, leased] { reply(leased); }); });
  });
}

Result<> Desk::answer(const requests::Doubt& request) {
  gateway_.brokerage_.broker().doubt(request.lease);
  return {};
}

void Desk::serve(const requests::ProxyPassword& /*request*/, const Reply<SecretVersions>& reply) {
  const std::optional<config::OutboundProxy>& proxy = gateway_.config().origins.proxy;
  if (!proxy || proxy->secret.empty()) return reply(fail("the config has just changed"));
  keys_.post([this, name = proxy->secret, reply] { reply(gateway_.keep_.vault->unseal({name})); });
}

void Desk::serve(const requests::IssuerKeySet& request, const Reply<std::string>& reply) {
  const config::Issuer* const issuer = gateway_.config().issuer(request.issuer);
  if (issuer == nullptr) return reply(fail("the config has just changed"));
  gateway_.brokerage_.issuers().fetch(*issuer, reply);
}

// The registry refuses a listener that has no profile.
Result<> Desk::answer(const requests::EnrolAddress& request) {
  gateway_.sandboxes_.register_by_address(address_key(request.listener, request.source));
  return {};
}

Result<> Desk::answer(const requests::EnrolJwt& request) {
  gateway_.sandboxes_.register_by_claims(
      EXEAT_TRY(gateway_.brokerage_.issuers().verify(request.token, gateway_.config_)));
  return {};
}

Result<std::string> Desk::answer(const requests::SpendGrant& request) {
  return gateway_.grants_.spend(request.sandbox, request.credential);
}

void Desk::serve(const requests::Mark& request, const Reply<>& reply) {
  gateway_.mark(request.sandbox, request.marks, request.cause, reply);
}

Result<> Desk::answer(const requests::Revoke& request) {
  Result<> ended = gateway_.sandboxes_.revoke_for(request.sandbox, request.cause);
  if (!ended) report(ended.error().message);
  return ended;
}

void Desk::serve(const requests::Ask& request, const Reply<Ruling>& reply) {
  gateway_.approvals_.ask(request.petition, reply);
}

// The reason goes on record as the action, so it must not be one that a person could have taken.
Result<> Desk::answer(const requests::Withdraw& request) {
  constexpr auto kReasons =
      std::to_array<std::string_view>({"abandoned", "expired", "not_needed", "stopped"});
  if (std::ranges::count(kReasons, request.why) == 0) return fail("that is no reason to withdraw");
  gateway_.approvals_.withdraw(request.petition, request.why);
  return {};
}

Result<> Desk::answer(const requests::NoteNames& request) {
  gateway_.name_saver_.save(EXEAT_TRY(gateway_.registry_.find(request.sandbox))->row.id);
  return {};
}

Result<> Desk::answer(const requests::NoteSpending& /*request*/) {
  gateway_.budget_saver_.save_soon();
  return {};
}

}  // namespace exeat::gateway
