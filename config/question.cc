#include "config/question.h"

#include "base/ascii.h"
#include "config/amendments.h"
#include "config/names.h"
#include "config/warnings.h"
#include "policy/body/body_rules.h"

namespace exeat::config {
namespace {

using Outcome = policy::Decision::Outcome;

Answer verdict_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::kAllow: return {.decision = "allow"};
    case Outcome::kNoRule:
      return {.decision = "deny", .reason = "no_rule", .note = "no allow rule matches"};
    case Outcome::kDeniedByRule: return {.decision = "deny", .reason = "denied_by_rule"};
    case Outcome::kAsk:
      return {.decision = "ask",
              .reason = "not_approved",
              .note = "the gateway holds the request until somebody approves it"};
    case Outcome::kAmbiguousPath:
      return {
          .decision = "deny",
          .reason = "bad_request",
          .note = "servers read this path in several ways, and the rules decide them differently"};
  }
  return {};
}

std::string note_on_allowed(const Question& question, const Profile& profile,
                            const Origins& origins, const policy::Rule& rule) {
  if (auto obstacle = address_obstacle(rule, question.authority.host, origins)) return *obstacle;
  if (&rule == &policy::observing_rule()) {
    return "no allow rule matches, but the profile only observes";
  }
  if (!rule.intercept) return "the connection is relayed uninspected";
  std::string note = policy::note_on_body(
      profile.rules, {question.scheme, question.authority, question.head}, rule);
  if (!note.empty() || !rule.credential || !rule.credential->needs_grant) return note;
  return "only while the sandbox has a grant of the credential";
}

void apply_trifecta(const Question& question, const Profile& profile, policy::Marks held,
                    Answer& answer) {
  if (answer.allowed_by == nullptr || answer.allowed_by->safe_outlet ||
      !confines(profile.trifecta, held)) {
    return;
  }
  const bool asks = profile.trifecta == policy::Trifecta::kAsk;
  if (asks && profile.approved_outlets.contains(outlet_of(question.scheme, question.authority))) {
    return;
  }
  answer = {.decision = asks ? "ask" : "deny",
            .reason = asks ? "not_approved" : "trifecta",
            .rule = answer.rule,
            .note = "the sandbox has both marks, and the rule is no safe outlet"};
}

}  // namespace

Result<Question> Question::parse(std::string_view method, std::string_view url) {
  Question question;
  question.head.method = to_upper(trim(method));
  if (!is_token(question.head.method)) {
    return fail("the first argument must be a method; write it like: GET example.com/path");
  }
  url = trim(url);
  const policy::Site site = EXEAT_TRY(policy::Site::take(url, to_ascii));
  if (site.host.is_wildcard()) return fail("a URL names one host; put a name in place of the '*'");
  if (site.scheme == Scheme::kTcp) {
    if (!site.port) return fail("a tcp:// URL has a port; write it like tcp://host:5432");
    return Question{Scheme::kTcp, {site.host.base(), *site.port}, {.method = "CONNECT"}};
  }
  question.scheme = site.scheme_or_default();
  question.authority = {site.host.base(), site.port_or_default()};
  if (!url.starts_with('/')) question.head.target += '/';
  question.head.target += take_until(url, '#');
  return question;
}

Result<Question> Question::parse(std::string_view request) {
  const std::string_view first = take_until(request, ' ');
  return request.empty() ? parse("GET", first) : parse(first, request);
}

Answer answer_to(const Question& question, const Profile& profile, const Origins& origins,
                 policy::Marks held) {
  const auto& [scheme, authority, head] = question;
  // A tcp:// rule takes every connection to its port, whatever that carries.
  const Scheme relayed = profile.tunnels(Scheme::kTcp, authority) ? Scheme::kTcp : scheme;
  const policy::Decision decision = profile.tunnels(relayed, authority)
                                        ? profile.decide_tunnel(relayed, authority)
                                        : profile.decide({scheme, authority, head});
  Answer answer = verdict_of(decision.outcome);
  answer.rule = decision.rule != &policy::observing_rule() ? decision.rule : nullptr;
  answer.allowed_by = decision.allowed_by;
  answer.is_observed = decision.is_observed();
  if (decision.outcome == Outcome::kAllow) {
    const policy::Rule& rule = *decision.rule;
    if (rule.credential) answer.credential = rule.credential->name;
    answer.marks = decision.marks | rule.marks_of_credential();
    answer.safe_outlet = rule.safe_outlet;
    answer.note = note_on_allowed(question, profile, origins, rule);
  }
  apply_trifecta(question, profile, held, answer);
  return answer;
}

}  // namespace exeat::config
