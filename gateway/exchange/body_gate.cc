#include "gateway/exchange/body_gate.h"

#include <utility>

#include "base/text.h"
#include "policy/body/graphql_request.h"

namespace exeat::gateway {
namespace {

using policy::BodyFormat;
using Outcome = policy::Decision::Outcome;

// `act` is masked.
Denial denial_for(const policy::BodyDecision& decision, std::string_view act) {
  const std::string rule = policy::quote(*decision.rule);
  const auto denial = [&](Reason reason, std::string_view how) {
    return Denial{reason,
                  fmt::format("asks for `{}`, which {} the rule `{}`. Retrying will not help.", act,
                              how, rule)};
  };
  if (decision.outcome == Outcome::kDeniedByRule) {
    return denial(Reason::kDeniedByRule, "is denied by");
  }
  return denial(Reason::kNoRule, "is not allowed by");
}

}  // namespace

BodyGate::BodyGate(const RequestHead& head, Trail& trail, const inspect::Inspector& inspector)
    : head_(head), trail_(trail), inspector_(inspector) {}

BodyGate::Verdict BodyGate::judge_by(policy::BodyRules rules) {
  rules_ = std::move(rules);
  EXEAT_TRY(prepare());
  return head_.body.follows ? Verdict() : advance(true, *this);
}

BodyGate::Verdict BodyGate::judge_for(const policy::Provider& provider) {
  if (reads(BodyFormat::kGit)) return could_reach_out(fail("it is a git push"));
  provider_ = &provider;
  return prepare();
}

BodyGate::Verdict BodyGate::prepare() {
  if (!reads(BodyFormat::kGit) && head_.body.length.value_or(0) > limit()) {
    return unreadable(too_large());
  }
  Result<Unpacker> unpacker = Unpacker::for_body_of(head_);
  if (!unpacker) return unreadable(unpacker.error());
  unpacker_ = std::move(*unpacker);
  return {};
}

BodyGate::Verdict BodyGate::advance(bool last, inspect::ByteSink& sink) {
  if (reads(BodyFormat::kGit)) {
    const std::string_view fresh = held_.view().substr(std::exchange(pushed_, held_.size()));
    if (const Result<> read = unpacker_.feed(fresh, last, push_); !read) {
      return unreadable(read.error());
    }
  }
  if (push_.is_done()) {
    acts_ = std::exchange(push_, {}).acts();
    EXEAT_TRY(judge_acts());
  } else if (held_.size() > limit()) {
    return unreadable(too_large());
  } else if (last) {
    EXEAT_TRY(judge_whole());
  } else {
    return {};
  }
  is_holding_ = false;
  unpacker_ = {};
  const ByteQueue passed = std::move(held_);
  if (!passed.empty()) sink.write(passed.view());
  return {};
}

BodyGate::Verdict BodyGate::judge_whole() {
  const Result<std::string> unpacked =
      unpacker_.is_coded() ? unpacker_.unpack_whole(held_.view(), limit()) : std::string();
  if (!unpacked) return unreadable(unpacked.error());
  const std::string_view body = unpacker_.is_coded() ? *unpacked : held_.view();
  if (provider_ != nullptr) {
    const Result<> stays = policy::check_provider_body(*provider_, head_, body);
    if (!stays) return could_reach_out(stays.error());
  }
  if (rules_.empty()) return {};
  Result<policy::Acts> acts = read_acts(rules_.format(), head_, body);
  if (acts) acts_ = std::move(*acts);
  Verdict verdict = acts ? judge_acts() : unreadable(acts.error());
  if (!verdict && reads(BodyFormat::kJsonRpc)) callers_ = policy::RpcCallers(body);
  return verdict;
}

BodyGate::Verdict BodyGate::judge_acts() {
  for (const policy::Act& act : acts_) acts_bytes_ += sizeof(act) + act.name.size();
  trail_.note(acts_, inspector_);
  const policy::BodyDecision decision = rules_.decide(acts_);
  if (decision.outcome == Outcome::kAllow) return {};
  trail_.rule = decision.rule->text;
  if (decision.outcome == Outcome::kAsk) {
    asks_ = {quote(*decision.rule)};
    return {};
  }
  return denial_for(decision, printable(masked_act(inspector_, *decision.act)));
}

void BodyGate::overhear(std::string_view whole_body) {
  if (reads(BodyFormat::kJsonRpc) && callers_.empty() && !unpacker_.is_coded()) {
    callers_ = policy::RpcCallers(whole_body);
  }
}

size_t BodyGate::footprint() const {
  return held_.size() + unpacker_.footprint() + push_.footprint() + acts_bytes_;
}

bool BodyGate::reads(BodyFormat format) const {
  return !rules_.empty() && rules_.format() == format;
}

size_t BodyGate::limit() const { return rules_.empty() ? kMaxProviderBody : kMaxRuledBody; }

Error BodyGate::too_large() const {
  return fail("{} over the limit of {} MiB",
              reads(BodyFormat::kGit) ? "the push's commands are" : "its body is", limit() >> 20U);
}

Denial BodyGate::unreadable(const Error& error) const {
  if (rules_.empty()) return could_reach_out(error);
  trail_.rule = rules_.first().text;
  return unreadable_by_rules(error);
}

Result<policy::Acts> read_acts(BodyFormat format, const RequestHead& head, std::string_view body) {
  if (format == BodyFormat::kJsonRpc) return policy::read_json_rpc(head, body);
  if (format == BodyFormat::kGraphql) return policy::read_graphql(head, body);
  policy::PushReader push;
  EXEAT_TRY(push.feed(body, true));
  return push.acts();
}

Denial unreadable_by_rules(const Error& error) {
  return {Reason::kUninspectable,
          fmt::format("cannot be read by the rules on its body: {}.", error.message)};
}

Denial could_reach_out(const Error& error) {
  return {Reason::kTrifecta,
          fmt::format("could have the provider pass data on: {}.", error.message)};
}

}  // namespace exeat::gateway
