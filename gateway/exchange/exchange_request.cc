// The way out: identify, decide, inspect, record, connect, inject.
#include <algorithm>
#include <array>

#include "gateway/exchange/denial_answer.h"
#include "gateway/exchange/exchange.h"

namespace exeat::gateway {
namespace {

bool is_idempotent(std::string_view method) {
  constexpr auto kIdempotent =
      std::to_array<std::string_view>({"GET", "HEAD", "OPTIONS", "PUT", "DELETE"});
  return std::find(kIdempotent.begin(), kIdempotent.end(), method) != kIdempotent.end();
}

}  // namespace

void Exchange::unlock(const Approach& approach, std::optional<Denial> denial) {
  adopt_config();
  if (auto keyring = services_.keyrings.find(*standing_)) {
    return judge(std::move(keyring), approach, std::move(denial));
  }
  if (!standing_->end_reason_at(wall_now()).empty()) return refuse_unscanned(approach);
  early_ = std::make_unique<Early>(Early{approach, std::move(denial)});
  client_->set_paused(true);
  await_keyring();
}

void Exchange::adopt_config() {
  config_ = services_.config;
  profile_ = standing_->profile;
  trail_.profile = profile_->name;
  trail_.config_revision = config_->revision;
  silence_.start(config_->timeouts.silence);
}

void Exchange::await_keyring() {
  services_.keyrings.load(standing_, [handle = handles_.handle()](const Keyrings::Loaded& loaded) {
    if (Exchange* const exchange = handle.get()) exchange->on_unlocked(loaded);
  });
}

void Exchange::on_unlocked(const Keyrings::Loaded& loaded) {
  if (profile_ != standing_->profile) {  // A reload came during the wait.
    adopt_config();
    return await_keyring();
  }
  const std::unique_ptr<Early> early = std::move(early_);
  if (!loaded && !standing_->end_reason_at(wall_now()).empty()) {
    return refuse_unscanned(early->approach);
  }
  if (!loaded) return refuse(vault_unreadable(loaded.error()));
  judge(*loaded, early->approach, std::move(early->denial));
  if (!early->data.empty()) on_request_data(early->data.view());
  if (early->trailers) on_request_end(*early->trailers);
  on_progress();
}

// For a sandbox that has ended, and so is lent no secrets to scan for.
void Exchange::refuse_unscanned(const Approach& approach) {
  Passage& passage = passage_.emplace(profile_, Keyrings::empty_for(*standing_), trail_);
  static_cast<void>(passage.locate(head_, approach));
  trail_.shorten_unscanned(profile_->rules);
  refuse(check_standing().error());
}

void Exchange::judge(std::shared_ptr<const Keyring> keyring, const Approach& approach,
                     std::optional<Denial> denial) {
  Passage& passage = passage_.emplace(profile_, std::move(keyring), trail_);
  const Passage::Verdict located = passage.locate(head_, approach);
  if (denial) return refuse(*denial);
  if (!passes(located) || !passes(check_standing())) return;
  if (answer_in_place_of_origin()) return drain();
  if (!passes(passage.admit(head_)) || !passes(check_trifecta()) || !passes(check_grant())) return;
  if (passage.target().scheme == Scheme::kTcp) keep_name();
  adopt_quotas();
  stage_ = Stage::kCollecting;
  invite_body();
  borrow_if_judged();
}

void Exchange::adopt_quotas() {
  std::vector<policy::QuotasPointer> quotas =
      Allowance::quotas_of(*standing_->profile, passage_->target(), head_);
  if (quotas.empty() && !allowance_) return;
  if (!allowance_) allowance_ = std::make_unique<Allowance>(sandbox().budgets, head_);
  if (!sandbox().budgets.is_watched.exchange(true)) {
    services_.registrar.watch_budgets(standing_->sandbox);
  }
  allowance_->hold_to(std::move(quotas), stage_ >= Stage::kHeld, trail_.status);
}

Passage::Verdict Exchange::check_standing() {
  const std::string_view ended = standing_->end_reason_at(wall_now());
  if (!ended.empty()) {
    return Denial{
        Reason::kRevoked,
        fmt::format("is not allowed: the sandbox has ended ({}). Retrying will not help.", ended)};
  }
  if (!services_.gate.is_open()) return gate_is_shut();
  if (request_charge_.set(1, profile_->limits.requests)) return {};
  return Denial{Reason::kRateLimited,
                fmt::format("must wait: this sandbox has {} requests in flight (limits.requests).",
                            profile_->limits.requests)};
}

// A client may hold on to a made-up address for good. Only now is its name known to hold no secret.
void Exchange::keep_name() const {
  const bool is_new = sandbox().names.make_lasting(passage_->target().authority.host);
  if (is_new) services_.registrar.save_names(sandbox().id);
}

// The body has to be seen before the origin is asked, so the origin cannot be the one to invite it.
void Exchange::invite_body() {
  if (!head_.fields.lists("expect", "100-continue")) return;
  head_.fields.remove("expect");
  if (head_.body.follows) client_->send_response({.status = 100, .reason = "Continue"});
}

void Exchange::ClientEvents::on_violation(const Violation& violation) {
  exchange_.refuse(denial_for(violation));
}

void Exchange::on_request_data(std::string_view bytes) {
  if (early_) return early_->data.append(bytes);
  if (push_) overhear_push(bytes, false);
  // Another gateway may have released data to the sandbox the moment that the gate shut.
  if (!services_.gate.is_open()) return cut(gate_is_shut());
  if (stage_ >= Stage::kDraining || (allowance_ && !passes(allowance_->send(bytes.size())))) return;
  if (!passes(passage_->request_data(bytes, upload_))) return;
  share_->note_fruit(time_taken_);
  borrow_if_judged();
  on_progress();
}

void Exchange::on_request_end(Fields& trailers) {
  if (early_) {
    early_->trailers = trailers;
    return;
  }
  if (push_) overhear_push({}, true);
  if (!services_.gate.is_open()) return cut(gate_is_shut());
  if (stage_ >= Stage::kDraining) return;
  if (allowance_ && !passes(allowance_->send(trailers.lines().size()))) return;
  if (!passes(passage_->request_end(head_, trailers, upload_))) return;
  upload_.end(trailers);
  borrow_if_judged();
  complete_if_done();
}

void Exchange::overhear_push(std::string_view bytes, bool last) {
  push_->hear(bytes, last);
  if (stage_ != Stage::kDraining || !owes_push_refusal()) return;
  push_->send_if_due(*client_);
  drain();
}

void Exchange::borrow_if_judged() {
  if (stage_ != Stage::kCollecting || passage_->holds_request(head_)) return;
  // Rules that came while the body was held could not judge it then.
  if (has_other_rules()) review();
  if (stage_ != Stage::kCollecting || (allowance_ && !passes(allowance_->open()))) return;
  return needs_approval() ? hold() : let_go();
}

void Exchange::let_go() {
  stage_ = Stage::kBorrowing;
  passage_->release();
  if (hold_) hold_->charge.set(0, 0);
  passage_->settle_signature(head_, upload_.held());
  if (passes(check_grant())) borrow(wall_now(), 0);
}

void Exchange::record() {
  if (const Passage::Verdict begun = begin_capture(); !begun) return refuse(begun.error());
  stage_ = Stage::kRecording;
  share_->note_fruit(time_taken_);
  note_use();
  services_.counters.count_allowed(trail_);
  trail_.record_allowed(services_.recorder, sandbox());
  services_.recorder.notify(*this);  // It answers in this turn, so before we can be deleted.
}

void Exchange::on_recorded(bool written) {
  if (!written || !services_.config->audit.log.syncs_always) return on_durable(written);
  services_.recorder.when_synced([handle = handles_.handle()](bool synced) {
    if (Exchange* const exchange = handle.get()) exchange->on_durable(synced);
  });
}

void Exchange::on_durable(bool is_durable) {
  if (stage_ != Stage::kRecording) return;
  if (!is_durable) return refuse(audit_unavailable());
  connect();
}

void Exchange::connect() {
  if (!passes(check_trifecta())) return;  // A second try may come after the second mark.
  stage_ = Stage::kConnecting;
  ++attempts_;
  Route route = passage_->route(standing_->sandbox);
  route.share = share_;
  pool_ = &services_.pools.pool_for(route, profile_->limits);
  pool_->request(*this);
}

bool Exchange::can_try_again() const {
  return is_idempotent(head_.method) && (!head_.body.follows || upload_.has_ended());
}

void Exchange::on_origin(OriginConnection& connection) {
  pool_ = nullptr;
  const Result<Stream*> stream = connection.send(head_, passage_->injection(), origin_events_);
  if (!stream) {
    return refuse(
        {Reason::kCredentialUnavailable, fmt::format("was not sent: {}.", stream.error().message)});
  }
  stage_ = Stage::kRelaying;
  has_reached_origin_ = true;
  origin_ = *stream;
  if (!head_.body.follows) return;
  upload_.connect(*origin_);
  on_progress();
}

void Exchange::on_no_origin(const Denial& denial) {
  pool_ = nullptr;
  refuse(denial);
}

}  // namespace exeat::gateway
