#include "gateway/exchange/passage.h"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "base/ascii.h"
#include "gateway/exchange/rule_denial.h"
#include "policy/upgrade.h"
#include "vault/broker/recipe.h"

namespace exeat::gateway {
namespace {

using inspect::Direction;
using Outcome = policy::Decision::Outcome;

// Covers a secret in its longest encoding, in steps that say little about its length.
uint64_t range_margin(size_t longest_secret) {
  constexpr uint64_t kStep = 4096;
  constexpr uint64_t kWorstGrowth = 6;  // A JSON \u escape for each byte.
  return (longest_secret * kWorstGrowth / kStep + 1) * kStep;
}

bool has_same_credential(const policy::Rule& a, const policy::Rule& b) {
  if (!a.credential || !b.credential) return a.credential == b.credential;
  const auto terms_of = [](const policy::Credential& credential) {
    return std::make_tuple(credential.name, credential.secret, credential.is_personal,
                           credential.needs_grant, credential.certificate, credential.services,
                           credential.recipe ? credential.recipe->fingerprint : 0);
  };
  return terms_of(*a.credential) == terms_of(*b.credential);
}

// Whether `now` grants all that `before` did.
bool is_as_generous(const policy::Rule& now, const policy::Rule& before) {
  const auto keeps = [](const policy::Rule& rule) {
    return rule.foreign == policy::Foreign::kKeep;
  };
  return has_same_credential(now, before) && (keeps(now) || !keeps(before)) &&
         (now.private_addresses || !before.private_addresses);
}

}  // namespace

Passage::Passage(std::shared_ptr<const config::Profile> profile,
                 std::shared_ptr<const Keyring> keyring, Trail& trail)
    : profile_(std::move(profile)),
      keyring_(std::move(keyring)),
      secrets_(keyring_->secret_set()),
      trail_(trail),
      inspector_(*profile_->detectors, secrets_, trail.findings) {}

Passage::Verdict Passage::locate(const RequestHead& head, const Approach& approach) {
  Result<Target, Denial> target = find_target(head, approach);
  trail_.describe(head, target ? &*target : nullptr, inspector_);
  if (!target) return target.error();
  target_ = std::move(*target);
  if (approach.plain_http2) protocol_ = Route::Protocol::kHttp2;
  return check_agreement(target_, approach);
}

Passage::Verdict Passage::admit(RequestHead& head) {
  const policy::Decision decision = decide(*profile_, head);
  if (decision.rule != nullptr) trail_.rule = decision.rule->text;
  if (!decision.may_go()) {
    const bool is_barred =
        target_.is_tunnel && decision.rule != nullptr && decision.rule->pattern.looks_inside();
    return is_barred ? barred_from_tunnel(*decision.rule) : denial_for(decision, trail_.id);
  }
  rule_ = decision.allowed_by;
  trail_.is_observed = decision.is_observed();
  if (decision.outcome == Outcome::kAsk) note_asks(asks_of(*profile_, decision, head), head_asks_);
  marks_ = decision.marks;
  is_safe_outlet_ = rule_->safe_outlet;
  capture_ = profile_->capture | decision.capture;
  if (rule_->inspection) scan_with(profile_->detectors_for(*rule_));
  if (!head.upgrade.empty()) EXEAT_TRY(prepare_upgrade(head));
  if (rule_->credential) EXEAT_TRY(prepare_credential({Outcome::kAllow, rule_, rule_}, head));
  EXEAT_TRY(inspect_request(head));
  respell_authority(head, target_);  // Only now, since tokens are known by their capitals.
  if (target_.is_tunnel) {
    protocol_ = Route::Protocol::kTunnel;
    cargo_ = Cargo::kBytes;
    trail_.inspected = false;
    return {};
  }
  EXEAT_TRY(prepare_body_rules(head));
  has_grpc_messages_ = has_grpc_messages(head.fields);
  takes_grpc_trailers_ =
      has_grpc_messages_ && is_grpc(head.fields) && head.fields.lists("te", "trailers");
  if (head.fields.find("range") && is_host_of_a_credential()) {
    range_ = RangeWindow::widen(head, range_margin(keyring_->longest_secret()));
  }
  if (!head.body.follows) return {};
  if (is_judged_whole(head)) whole_body_.emplace();
  return begin_body(Direction::kRequest, head.fields, false);
}

policy::Decision Passage::decide(const config::Profile& profile, const RequestHead& head) const {
  if (target_.is_tunnel) return profile.decide_tunnel(target_.scheme, target_.authority);
  return profile.decide({target_.scheme, target_.authority, head});
}

std::vector<const policy::Rule*> Passage::asks_of(const config::Profile& profile,
                                                  const policy::Decision& decision,
                                                  const RequestHead& head) const {
  if (decision.outcome != Outcome::kAsk) return {};
  if (target_.is_tunnel) return {decision.rule};
  return profile.rules.asks_of({target_.scheme, target_.authority, head});
}

std::vector<std::string> Passage::asking_rules() const {
  std::vector<std::string> rules = head_asks_;
  if (gate_ || body_asks_) {
    std::ranges::copy(body_asks_ ? *body_asks_ : gate_->asks(), std::back_inserter(rules));
  }
  return rules;
}

bool Passage::note_asks(std::span<const policy::Rule* const> asks,
                        std::vector<std::string>& asking) const {
  if (is_released_) {
    return std::ranges::all_of(
        asks, [&](const policy::Rule* ask) { return std::ranges::count(asking, quote(*ask)) > 0; });
  }
  asking.clear();
  for (const policy::Rule* const ask : asks) asking.push_back(quote(*ask));
  return true;
}

Passage::Verdict Passage::prepare_upgrade(RequestHead& head) {
  EXEAT_TRY(check_upgrade(profile_->rules, *rule_, head.upgrade));
  head.upgrade = policy::choose_upgrade(*rule_, head.upgrade).value();
  if (head.upgrade.empty()) return {};
  trail_.upgrade = to_lower(head.upgrade);
  protocol_ = Route::Protocol::kHttp1;
  // Elsewhere `Connection: close` makes such a body safe, but an upgrade needs that header.
  if (head.body.follows && !expects_body(head.method)) {
    return malformed_request("an upgrade has a body, which only POST, PUT and PATCH may");
  }
  if (trail_.upgrade != policy::kWebSocket) return {};
  // A compressed message could not be masked, and its size would tell of what is in it.
  head.fields.remove("sec-websocket-extensions");
  if (head.method != "GET") return malformed_request("a WebSocket handshake must be a GET");
  return {};
}

Passage::Verdict Passage::check_upgrade(const policy::RuleSet& rules, const policy::Rule& allow,
                                        std::string_view offered) const {
  const std::optional<std::string> protocol = policy::choose_upgrade(allow, offered);
  if (!protocol) {
    return Denial{Reason::kNoRule,
                  "asks to switch to a protocol that is not allowed. Retrying will not help. An "
                  "operator can allow it with `upgrades` on the rule."};
  }
  if (protocol->empty() || equals_ignoring_case(*protocol, policy::kWebSocket)) return {};
  const policy::Rule* const bar = rules.bar_to_tunnel(target_.scheme, target_.authority);
  if (bar != nullptr) return barred_from_tunnel(*bar);
  return {};
}

Passage::Verdict Passage::inspect_request(RequestHead& head) {
  const bool own_credentials = rule_->foreign == policy::Foreign::kKeep;
  EXEAT_TRY(judge(inspector_.request_head(head, target_.authority.host, own_credentials)));
  // A redaction may have changed the path, and the origin must get what policy has judged.
  if (trail_.findings.empty() || rule_to_carry_on(*profile_, head) != nullptr) return {};
  return Denial{Reason::kSensitiveData,
                "has sensitive data in its path, and is not allowed once that is redacted."};
}

void Passage::search_refused(const RequestHead& head) {
  if (!profile_->canary_detectors || trail_.finding_with(inspect::Consequence::kRevoke)) return;
  RequestHead copy = head;
  inspect::Findings found;
  const inspect::Inspector inspector(*profile_->canary_detectors, inspector_.secrets(), found);
  inspector.request_head(copy, target_.authority.host, false);
  std::ranges::copy_if(found, std::back_inserter(trail_.findings),
                       [](const inspect::Finding& each) {
                         return each.consequence == inspect::Consequence::kRevoke;
                       });
}

// Such a host may hold one of the sandbox's secrets, and so needs more care.
bool Passage::is_host_of_a_credential() const {
  const auto goes_here = [this](const auto& credential) {
    return credential->may_go_to(target_.authority.host);
  };
  return std::any_of(profile_->credentials.begin(), profile_->credentials.end(), goes_here);
}

Route Passage::route(std::shared_ptr<const Sandbox> sandbox) const {
  return {std::move(sandbox),       target_.scheme, target_.authority,
          rule_->private_addresses, protocol_,      identity_};
}

Capture::Mask Passage::mask() const {
  return [keyring = keyring_, detectors = profile_->detectors_for(*rule_)](std::string_view text) {
    inspect::Findings unused;
    return inspect::Inspector(*detectors, keyring->secret_set(), unused)
        .for_the_record(text, inspect::Part::kBody);
  };
}

bool Passage::carry_on_under(const config::Profile& profile, const RequestHead& head) {
  const policy::Rule* const allow = rule_to_carry_on(profile, head);
  if (allow == nullptr || !body_is_allowed_by(profile, *allow, head)) return false;
  scan_with(profile.detectors_for(*allow));
  return !passed_unreadable_body_ ||
         inspector_.detectors().uninspectable() == inspect::Uninspectable::kLog;
}

// Null unless it allows the head on the same terms.
const policy::Rule* Passage::rule_to_carry_on(const config::Profile& profile,
                                              const RequestHead& head) {
  const policy::Decision now = decide(profile, head);
  if (!now.may_go() || !note_asks(asks_of(profile, now, head), head_asks_)) {
    return nullptr;
  }
  const policy::Rule& allow = *now.allowed_by;
  marks_ |= now.marks;
  capture_ = capture_ | profile.capture | now.capture;
  is_safe_outlet_ = is_safe_outlet_ && allow.safe_outlet;
  const bool holds =
      is_as_generous(allow, *rule_) && check_upgrade(profile.rules, allow, head.upgrade).ok();
  return holds ? &allow : nullptr;
}

}  // namespace exeat::gateway
