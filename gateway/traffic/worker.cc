#include "gateway/traffic/worker.h"

#include <algorithm>

namespace exeat::gateway {
namespace {

bool takes_away(const Standing& before, const Standing& now) {
  return now.marks.has_both() || std::ranges::any_of(before.grants, [&now](const Grant& grant) {
           return std::ranges::count(now.grants, grant.id, &Grant::id) == 0;
         });
}

}  // namespace

Worker::Worker(const Commons& commons, std::unique_ptr<Journal> journal)
    : commons_(commons),
      journal_(std::move(journal)),
      roster_(commons.look_up),
      keyrings_(loop_, commons.keys),
      leaves_(loop_, commons.keys, commons.interceptor),
      recorder_(loop_, *journal_, [this] { cut_all(audit_unavailable()); }),
      services_{
          loop_,      keyrings_,        uses_,        recorder_,        counters_, pools_, shares_,
          exchanges_, commons.captures, commons.gate, commons.registrar},
      reception_{.services = services_,
                 .roster = roster_,
                 .issuer_keys = commons.issuer_keys,
                 .interceptor = commons.interceptor,
                 .leaves = leaves_,
                 .connections = connections_,
                 .max_strangers = commons.max_strangers} {
  beat();
}

// What is retired still points at the members, so it must go before they do.
Worker::~Worker() { loop_.delete_retired(); }

void Worker::configure(std::shared_ptr<const config::Snapshot> config,
                       std::shared_ptr<const tls::OriginTrust> trust, Standings sandboxes) {
  pools_.use(std::make_shared<Network>(loop_, commons_.proxy_password, config, std::move(trust),
                                       commons_.hosts_file));
  services_.config = std::move(config);
  keyrings_.forget_all();
  amend(sandboxes);
}

void Worker::amend(Standings sandboxes) {
  for (const auto& standing : sandboxes) roster_.update(*standing);
  for (Exchange* const exchange : exchanges_.members()) exchange->review();
  for (Exchange* const exchange : exchanges_.members()) exchange->renew_keyring(nullptr);
}

void Worker::update(Standings sandboxes) {
  bool may_cut = false;
  std::vector<const Sandbox*> ended;
  for (const auto& standing : sandboxes) {
    const Standing* const known = roster_.peek(standing->sandbox->key);
    const bool has_ended = known != nullptr && !standing->end_reason.empty();
    if (has_ended) {
      ended.push_back(standing->sandbox.get());
      keyrings_.forget_soon(*known);
    }
    may_cut = may_cut || has_ended || (known != nullptr && takes_away(*known, *standing));
    roster_.update(*standing);
  }
  if (!may_cut) return;
  for (Exchange* const exchange : exchanges_.members()) exchange->review();
  for (const Sandbox* const sandbox : ended) {
    for (ClientConnection* const connection : connections_.members()) {
      if (connection->belongs_to(*sandbox)) connection->expel();
    }
    pools_.shut_down_pools_of(*sandbox);
  }
  if (!ended.empty()) recorder_.settle();
}

void Worker::forget(const Standing& standing) {
  roster_.forget(standing.sandbox->key);
  keyrings_.forget(standing);
}

void Worker::forget_secrets(const std::set<SecretRef>& secrets) {
  keyrings_.forget(secrets);
  for (Exchange* const exchange : exchanges_.members()) exchange->renew_keyring(&secrets);
}

void Worker::withdraw(const SecretRef& secret) {
  for (Exchange* const exchange : exchanges_.members()) exchange->withdraw(secret);
  keyrings_.forget(std::set{secret});
}

void Worker::listen(const std::string& name, std::shared_ptr<const Door> door, UniqueFd listener,
                    UniqueFd dns, std::function<void(UniqueFd)> deal) {
  Listening& listening = listeners_[name];
  listening.acceptor = std::make_unique<Acceptor>(loop_, std::move(listener), std::move(deal));
  if (dns) {
    listening.dns = std::make_unique<DnsResponder>(reception_, std::move(door), std::move(dns));
  }
}

void Worker::adopt(UniqueFd socket, std::shared_ptr<const Door> door) {
  if (!draining_) ClientConnection::start(reception_, std::move(socket), std::move(door));
}

void Worker::drain() {
  draining_ = true;
  listeners_.clear();
  for (ClientConnection* const connection : connections_.members()) connection->shut_down();
}

void Worker::cut_short() {
  cut_all({.reason = Reason::kShuttingDown,
           .message = "was stopped, because the gateway is shutting down."});
}

void Worker::close() {
  cut_short();
  for (ClientConnection* const connection : connections_.members()) connection->abort();
  recorder_.settle();
}

void Worker::beat() {
  last_beat_ = Instant::clock::now();
  heart_.start(std::chrono::seconds(1));
  if (!services_.gate.is_open()) cut_all(gate_is_shut());
}

void Worker::note_slowed(const std::string& id, const std::string& name) {
  const Sandbox sandbox{.id = id, .name = name};
  counters_.count_turned_away(Reason::kRateLimited);
  recorder_.add("connection", &sandbox)
      .text_or_null("host", {})
      .text("decision", "deny")
      .text("reason", name_of(Reason::kRateLimited))
      .text("detail",
            "the sandbox is slowed, because much of its work moves nothing that is allowed "
            "(limits.overhead_percent)")
      .text_or_null("source", {});
}

void Worker::cut_all(const Denial& denial) {
  for (Exchange* const exchange : exchanges_.members()) exchange->cut(denial);
}

}  // namespace exeat::gateway
