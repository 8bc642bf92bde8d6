// Requests that wait for a person to say yes.

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "config/amendments.h"
#include "gateway/exchange/exchange.h"
#include "gateway/exchange/preview.h"

namespace exeat::gateway {

bool Exchange::needs_approval() const {
  return !passage_->asking_rules().empty() || marks_need_approval();
}

void Exchange::note_what_holds() {
  const std::vector<std::string> rules = passage_->asking_rules();
  trail_.held_by.clear();
  if (passage_->head_ask_count() > 0) trail_.held_by.emplace_back("head");
  if (passage_->head_ask_count() < rules.size()) trail_.held_by.emplace_back("body");
  if (marks_need_approval()) trail_.held_by.emplace_back("marks");
}

// All of the body is here before anybody is asked, so what is approved is what is sent.
void Exchange::hold() {
  const config::Limits& limits = profile_->limits;
  note_what_holds();
  if (!hold_) hold_ = std::make_unique<Hold>(sandbox());
  if (!hold_->charge.set(1, limits.held)) {
    return refuse({.reason = Reason::kRateLimited,
                   .message = fmt::format("needs approval, and must wait: {} requests of this "
                                          "sandbox are held already (limits.held).",
                                          limits.held),
                   .retry_after = std::chrono::seconds(10)});
  }
  if (passage_->target().is_tunnel || !head_.body.follows) return petition();
  if (std::max<uint64_t>(head_.body.length.value_or(0), upload_.held().size()) > limits.held_body) {
    return refuse({Reason::kNotApproved,
                   fmt::format("needs approval, and its body is over the {} bytes that can be held "
                               "(limits.held_body). Retrying will not help.",
                               limits.held_body)});
  }
  if (upload_.has_ended()) petition();
}

void Exchange::petition() {
  const Target& target = passage_->target();
  const Duration timeout = config_->approvals.timeout;
  Petition petition = petition_for(head_, target.is_tunnel ? "" : upload_.held(),
                                   upload_.trailers(), trail_, passage_->inspector());
  petition.sandbox = sandbox().id;
  petition.expires = wall_now() + timeout;
  petition.rules = passage_->asking_rules();
  petition.opens_a_stream = target.is_tunnel || !head_.upgrade.empty();
  hold_->tells_of_marks = marks_need_approval();
  if (hold_->tells_of_marks) {
    petition.outlet = config::outlet_of(target.scheme, target.authority);
    petition.marks = story_of_marks();
  }
  note_what_holds();
  stage_ = Stage::kHeld;
  silence_.start(timeout);
  services_.registrar.ask(std::move(petition), [&loop = services_.loop,
                                                handle = handles_.handle()](const Ruling& ruling) {
    loop.post([handle, ruling] {
      if (Exchange* const exchange = handle.get()) exchange->on_ruling(ruling);
    });
  });
}

void Exchange::on_ruling(const Ruling& ruling) {
  if (stage_ != Stage::kHeld) return;
  stage_ = Stage::kCollecting;  // There is no petition to withdraw any more.
  if (ruling.outcome == Ruling::Outcome::kTooMany) {
    return refuse({.reason = Reason::kRateLimited,
                   .message = fmt::format("needs approval, and must wait: {}.", ruling.message),
                   .retry_after = std::chrono::seconds(10)});
  }
  if (ruling.outcome == Ruling::Outcome::kNotStored) {
    return refuse({Reason::kStoreUnavailable,
                   "needs approval, and the gateway cannot write that down. Try again later.",
                   ruling.message});
  }
  if (ruling.outcome == Ruling::Outcome::kDenied) {
    const std::string words =
        ruling.message.empty() ? "" : fmt::format(" The answer was: {}", ruling.message);
    return refuse({Reason::kNotApproved,
                   "needs approval, and was refused it. Retrying will not help." + words});
  }
  // Whoever said yes did not know of the second mark.
  if (marks_need_approval() && !hold_->tells_of_marks) return petition();
  trail_.approved_by = ruling.actor;
  let_go();
  on_progress();
}

// After a change to the rules, or an approval for the whole sandbox.
void Exchange::review_hold() {
  if (stage_ != Stage::kHeld || needs_approval()) return;
  const auto resume = [handle = handles_.handle()] {
    Exchange* const self = handle.get();
    if (self == nullptr || self->stage_ != Stage::kHeld || self->needs_approval()) return;
    self->withdraw_petition("not_needed");
    self->let_go();
    self->on_progress();
  };
  // A yes to this very request may be on its way, and its record should name who gave it.
  services_.registrar.catch_up([&loop = services_.loop, resume] { loop.post(resume); });
}

void Exchange::withdraw_petition(std::string_view why) {
  if (stage_ != Stage::kHeld) return;
  stage_ = Stage::kCollecting;
  services_.registrar.withdraw(trail_.id, why);
}

void Exchange::give_up_waiting() {
  const std::string waited = format_duration(config_->approvals.timeout);
  const bool was_asked = stage_ == Stage::kHeld;
  withdraw_petition("expired");
  refuse(
      {Reason::kNotApproved,
       was_asked
           ? fmt::format("needs approval, and nobody answered within {}.", waited)
           : fmt::format("needs approval, for which it must be whole, and its body stalled for {}.",
                         waited)});
}

}  // namespace exeat::gateway
