// The judgements on what a request's body asks for.
#include <utility>

#include "gateway/exchange/passage.h"
#include "gateway/exchange/rule_denial.h"

namespace exeat::gateway {
namespace {

class EditingSink final : public inspect::ByteSink {
 public:
  EditingSink(policy::NoThinEditor& editor, inspect::ByteSink& next)
      : editor_(editor), next_(next) {}
  void write(std::string_view bytes) override { pass(bytes, false); }
  void pass(std::string_view bytes, bool last) {
    const std::string_view edited = editor_.feed(bytes, last);
    if (!edited.empty()) next_.write(edited);
  }

 private:
  policy::NoThinEditor& editor_;
  inspect::ByteSink& next_;
};

}  // namespace

// After inspection, which may have changed the head.
Passage::Verdict Passage::prepare_body_rules(RequestHead& head) {
  if (!profile_->rules.reads_bodies_on(target_.authority.host)) return {};
  const policy::Request request{target_.scheme, target_.authority, head};
  if (policy::precedes_ruled_push(profile_->rules, request)) {
    head.fields.remove("accept-encoding");
    advertisement_ = std::make_unique<policy::NoThinEditor>();
  }
  Result<policy::BodyRules> rules = policy::BodyRules::select(profile_->rules, request, *rule_);
  if (!rules) return unreadable_by_rules(rules.error());
  if (rules->empty()) return {};
  if (!head.upgrade.empty()) return barred_from_tunnel(rules->first());
  gate_ = std::make_unique<BodyGate>(head, trail_, inspector_);
  return gate_->judge_by(std::move(*rules));
}

Passage::Verdict Passage::confine_provider(const RequestHead& head) {
  if (std::exchange(is_confined_, true)) return {};
  const policy::Provider* const provider = policy::provider_at(target_.authority.host);
  if (provider == nullptr) return {};
  if (target_.is_tunnel) return could_reach_out(fail("nothing in a tunnel can be checked"));
  // It was all written before the sandbox had both marks.
  if (body_state_ == BodyState::kEnded && head.upgrade.empty()) return {};
  const Result<bool> must_read = policy::check_provider_head(*provider, head);
  if (!must_read) return could_reach_out(must_read.error());
  if (!*must_read) return {};
  if (body_state_ == BodyState::kLeaving) {
    return could_reach_out(fail("its upload began unchecked; send it again"));
  }
  if (!gate_) gate_ = std::make_unique<BodyGate>(head, trail_, inspector_);
  return gate_->judge_for(*provider);
}

bool Passage::awaits_body() const { return whole_body_ || (gate_ && gate_->is_holding()); }

Passage::Verdict Passage::pass_request(std::string_view bytes, bool last, inspect::ByteSink& sink) {
  const bool is_held = gate_ && gate_->is_holding();
  EXEAT_TRY(feed(inspect::Direction::kRequest, bytes, last, is_held ? *gate_ : sink));
  if (is_held) EXEAT_TRY(gate_->advance(last, sink));
  if (!awaits_body()) body_state_ = last ? BodyState::kEnded : BodyState::kLeaving;
  return {};
}

bool Passage::body_is_allowed_by(const config::Profile& profile, const policy::Rule& allow,
                                 const RequestHead& head) {
  using enum policy::Decision::Outcome;
  if (target_.is_tunnel) return true;
  const Result<policy::BodyRules> rules =
      policy::BodyRules::select(profile.rules, {target_.scheme, target_.authority, head}, allow);
  if (!rules) return false;
  policy::BodyDecision decision;
  if (!rules->empty()) {
    if (!head.upgrade.empty() || (head.body.follows && !(gate_ && gate_->reads(rules->format())))) {
      return false;
    }
    // It is judged again when it has all come.
    if (head.body.follows && gate_->is_holding()) return true;
    const Result<policy::Acts> acts =
        head.body.follows ? gate_->acts() : read_acts(rules->format(), head, {});
    if (!acts) return false;
    decision = rules->decide(*acts);
  }
  const bool asks = decision.outcome == kAsk;
  if (!body_asks_) body_asks_ = gate_ ? gate_->asks() : std::vector<std::string>();
  return (asks || decision.outcome == kAllow) &&
         note_asks({&decision.rule, asks ? 1U : 0U}, *body_asks_);
}

const policy::RpcCallers* Passage::refused_callers() const {
  return gate_ && !gate_->callers().empty() ? &gate_->callers() : nullptr;
}

void Passage::prepare_advertisement(ResponseHead& head) {
  if (!advertisement_ || head.is_interim()) return;
  if (head.status == 200 && head.body.follows && !head.fields.find("content-encoding") &&
      has_content_type(head.fields, "application/x-git-receive-pack-advertisement")) {
    head.body.length.reset();
  } else {
    advertisement_.reset();
  }
}

Passage::Verdict Passage::pass_response(std::string_view bytes, bool last,
                                        inspect::ByteSink& sink) {
  if (!advertisement_) return feed(inspect::Direction::kResponse, bytes, last, sink);
  EditingSink editing(*advertisement_, sink);
  EXEAT_TRY(feed(inspect::Direction::kResponse, bytes, last, editing));
  if (last) editing.pass({}, true);
  return {};
}

}  // namespace exeat::gateway
