#include "gateway/exchange/exchange.h"

#include "base/random.h"
#include "gateway/exchange/denial_answer.h"
#include "gateway/exchange/own_page.h"

namespace exeat::gateway {
namespace {

// Buffers are charged in steps, so that most reads leave the shared meter alone.
constexpr size_t kChargeStep = size_t{32} * 1024;
// Roughly what an exchange and its stream take before they hold any body.
constexpr size_t kOverhead = size_t{8} * 1024;
// Between an error event and the break. Node's fetch drops what it has not yet handed over.
constexpr Duration kTimeToRead{200};

// What a request may have cost beside its own bytes, in handshakes on both sides; and about what
// one costs that comes to nothing.
constexpr std::chrono::microseconds kRefundForAnAnswer{2500};
constexpr std::chrono::microseconds kFeeForADenial{20};
constexpr std::chrono::microseconds kFeeForABreak{200};

Ending ending_for(const Denial& denial, bool answer_begun) {
  switch (denial.reason) {
    case Reason::kOriginUnreachable:
    case Reason::kOriginUntrusted:
    case Reason::kOriginTimeout: return Ending::kOriginFailed;
    default: return answer_begun ? Ending::kCut : Ending::kRefused;
  }
}

}  // namespace

StreamEvents& Exchange::start(ExchangeServices& services, Arrival arrival) {
  const Approach& approach = arrival.approach;
  std::optional<Denial> denial = std::move(arrival.denial);
  Exchange& exchange =
      services.exchanges.add(std::make_unique<Exchange>(services, std::move(arrival)));
  exchange.unlock(approach, std::move(denial));
  return exchange.client_events_;
}

Exchange::Exchange(ExchangeServices& services, Arrival arrival)
    : services_(services),
      standing_(std::move(arrival.standing)),
      share_(services.share_of(*standing_)),
      request_charge_(sandbox().usage.requests),
      buffer_charge_(sandbox().usage.buffered_bytes),
      head_(std::move(arrival.head)),
      trail_{.id = new_id(wall_now()), .started = Instant::clock::now()},
      push_(PushRefusal::for_push(head_)),
      client_(&arrival.client),
      silence_(services.loop, [this] { on_silence(); }) {
  client_->attach(client_events_);
}

void Exchange::review() {
  if (stage_ == Stage::kUnlocking || stage_ >= Stage::kDraining) return;
  const std::string_view ended = standing_->end_reason_at(wall_now());
  if (!ended.empty()) {
    cut({Reason::kRevoked, fmt::format("was stopped: the sandbox has ended ({}).", ended)});
  } else if (has_other_rules() && !passage_->carry_on_under(*standing_->profile, head_)) {
    cut({Reason::kRevoked, "was stopped: the rule that allowed it has been changed or removed."});
  } else if (const Passage::Verdict free = check_trifecta(); !free && is_way_out()) {
    cut(free.error());
  } else if (const Passage::Verdict granted = check_grant(); !granted && !trail_.grant.empty()) {
    cut(granted.error());
  } else {
    if (has_other_rules_) adopt_quotas();
    review_hold();
  }
}

// It stays true when a rule that was added is taken away again, since the passage has moved on.
bool Exchange::has_other_rules() {
  has_other_rules_ = has_other_rules_ || standing_->profile != profile_;
  return has_other_rules_;
}

void Exchange::cut(const Denial& denial) {
  if (stage_ == Stage::kUnlocking || stage_ >= Stage::kDraining) return;
  const bool can_be_told = !answer_begun_;
  refuse(denial);
  if (!can_be_told) allow_time_to_read();
}

bool Exchange::passes(const Passage::Verdict& verdict) {
  if (!verdict) {
    refuse(verdict.error());
  } else if (revoke_if_due()) {
    refuse({Reason::kRevoked, "was stopped: the sandbox has ended (revoked)."});
  } else {
    return true;
  }
  return false;
}

// Runs after every movement of bytes. Each direction is paused while its far side has a backlog.
void Exchange::on_progress() {
  if (stage_ == Stage::kUnlocking || stage_ == Stage::kDone) return;
  const size_t to_client = client_->backlog();
  if (stage_ == Stage::kDraining) {
    if (to_client == 0 && !owes_push_refusal()) allow_time_to_read();
    return;
  }
  if (stage_ != Stage::kHeld) silence_.start(patience());
  // A client that is paused could leave unnoticed.
  const bool takes_all =
      stage_ == Stage::kCollecting || (stage_ == Stage::kHeld && upload_.has_ended());
  client_->set_paused(!takes_all && upload_.backlog() >= kBacklogLimit);
  if (origin_ != nullptr) origin_->set_paused(withheld_ || to_client >= kBacklogLimit);

  const size_t held = to_client + upload_.footprint() + passage_->footprint() +
                      (withheld_ ? withheld_->footprint() : 0) + (push_ ? push_->footprint() : 0);
  if (!buffer_charge_.set(held - held % kChargeStep, profile_->limits.buffer_bytes)) {
    cut({Reason::kRateLimited,
         "was stopped: this sandbox has too many bytes waiting in the gateway (limits.buffer)."});
  } else if (const Passage::Verdict affordable = charge_for_capture(); !affordable) {
    cut(affordable.error());
  }
}

Duration Exchange::patience() const {
  if (hold_ && stage_ == Stage::kCollecting) return config_->approvals.timeout;
  const config::Timeouts& timeouts = config_->timeouts;
  if (!is_duplex(passage_->cargo())) return timeouts.silence;
  return answer_ended_ || upload_.has_ended() ? timeouts.half_closed : timeouts.tunnel;
}

void Exchange::on_silence() {
  if (stage_ == Stage::kDraining) return finish();
  if (hold_ && stage_ <= Stage::kHeld) return give_up_waiting();
  if (answer_begun_ && is_duplex(passage_->cargo())) {
    conclude(Ending::kIdle, nullptr);
    return finish();
  }
  const std::string waited = format_duration(config_->timeouts.silence);
  const bool awaits_body = head_.body.follows && !upload_.has_ended() && upload_.backlog() == 0;
  const bool is_clients_turn = stage_ == Stage::kCollecting || (awaits_body && !answer_begun_) ||
                               (client_ != nullptr && client_->backlog() > 0);
  if (is_clients_turn) {
    cut({Reason::kBadRequest, fmt::format("was stopped: the client stalled for {}.", waited)});
  } else {
    cut({Reason::kOriginTimeout, fmt::format("failed: the origin was silent for {}.", waited)});
  }
}

void Exchange::on_client_left() {
  client_ = nullptr;
  if (stage_ >= Stage::kDraining) return finish();
  if (stage_ >= Stage::kRecording) return conclude(Ending::kClientLeft, nullptr);
  refuse({Reason::kBadRequest, "was abandoned by the client before it could be sent."});
}

void Exchange::refuse(const Denial& cause) {
  if (stage_ >= Stage::kDraining) return;
  if (early_) {
    if (!early_->denial) early_->denial = cause;
    return;
  }
  if (passage_ && stage_ == Stage::kUnlocking) passage_->search_refused(head_);
  withdraw_petition(client_ == nullptr ? "abandoned" : "stopped");
  revoke_if_due();
  const Denial denial = with_story(cause);
  const Ending ending = ending_for(denial, answer_begun_);
  if (client_ != nullptr && !answer_ended_) tell_client(denial);
  note_for_own_page(sandbox(), trail_, denial);
  conclude(ending, &denial);
}

void Exchange::tell_client(const Denial& denial) {
  const bool is_first = !std::exchange(answer_begun_, true);
  if (is_first) trail_.status = denial.status();
  if (push_ && push_->take_over(denial, trail_.subject(), trail_.id)) {
    push_->send_if_due(*client_);
  } else if (is_first) {
    send_denial(*client_, head_, trail_.subject(), trail_.id, denial,
                passage_ ? passage_->refused_callers() : nullptr);
  } else {
    if (!answer_length_) send_last_words(*client_, passage_->cargo(), trail_.subject(), denial);
    send_error_event(denial);
  }
}

// The answer is left unfinished, so that a client that ignores the event still sees a failure.
void Exchange::send_error_event(const Denial& denial) {
  if (withheld_ && !withheld_->data.empty()) return;  // The client may have half an event.
  const std::string event = passage_->error_event(denial);
  const bool fits = trail_.bytes_received + event.size() < answer_length_.value_or(UINT64_MAX);
  if (event.empty() || !fits) return;
  client_->send_data(event);
  farewell_ = Farewell::kQueued;
}

// Finishes, at once unless there is an error event.
void Exchange::allow_time_to_read() {
  if (farewell_ == Farewell::kNone || stage_ == Stage::kDone) return finish();
  if (farewell_ == Farewell::kQueued) silence_.start(kTimeToRead);
  farewell_ = Farewell::kBeingRead;
}

// Tunnels and WebSockets often end with a reset, though they have served their purpose.
void Exchange::settle_with_share(Ending ending) {
  if (ending == Ending::kComplete) return share_->refund(kRefundForAnAnswer);
  if (stage_ < Stage::kRecording) return share_->charge(kFeeForADenial);
  share_->charge(kFeeForABreak + (is_duplex(passage_->cargo()) ? Share::Time() : time_taken_));
}

void Exchange::conclude(Ending ending, const Denial* denial) {
  trail_.bytes_sent = upload_.bytes_sent();
  trail_.duration = std::chrono::duration_cast<Duration>(Instant::clock::now() - trail_.started);
  if (allowance_) {
    allowance_->settle(trail_, has_reached_origin_, ending == Ending::kComplete);
  }
  if (stage_ >= Stage::kRecording) {
    services_.counters.count_result(trail_, denial);
    trail_.record_result(services_.recorder, sandbox(), ending, denial);
  } else {
    services_.counters.count_denied(trail_, denial->reason);
    trail_.record_denied(services_.recorder, sandbox(), *denial);
  }
  settle_with_share(ending);
  if (capture_) hand_capture_over();
  drain();
}

void Exchange::drain() {
  stage_ = Stage::kDraining;
  request_charge_.set(0, 0);
  leave_origin();
  upload_.drop_copy();
  withheld_.reset();
  hold_.reset();
  const bool has_more = client_ != nullptr && (client_->backlog() > 0 || owes_push_refusal());
  if (!has_more || !charge_for_draining()) return finish();
  client_->set_paused(false);  // A client may not read until it has sent everything.
  silence_.start(config_->timeouts.silence);
}

// No longer counted as a request, it must still cost something, or a client that never reads could
// pile up denials. The limit is doubled so that the answer which says "over the limit" fits.
bool Exchange::charge_for_draining() {
  const size_t held = kOverhead + client_->backlog() + head_.target.size() +
                      head_.fields.lines().size() + (passage_ ? passage_->footprint() : 0) +
                      (push_ ? push_->footprint() : 0);
  return buffer_charge_.set(held, 2 * profile_->limits.buffer_bytes);
}

void Exchange::leave_origin() {
  upload_.disconnect();
  if (Pool* const pool = std::exchange(pool_, nullptr)) pool->cancel(*this);
  if (Stream* const origin = std::exchange(origin_, nullptr)) origin->release();
}

void Exchange::finish() {
  if (std::exchange(stage_, Stage::kDone) == Stage::kDone) return;
  silence_.stop();
  buffer_charge_.set(0, 0);
  if (ClientStream* const client = std::exchange(client_, nullptr)) client->release();
  services_.exchanges.retire(*this);
}

}  // namespace exeat::gateway
