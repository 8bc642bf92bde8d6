#include "policy/decision.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/ascii.h"
#include "policy/header_name.h"
#include "policy/path_readings.h"
#include "policy/query_keys.h"

namespace exeat::policy {
namespace {

using Outcome = Decision::Outcome;

// Whether `holds` is true of any method that an override header or the query asks for.
template <typename Predicate>
bool any_override(const RequestHead& head, const Predicate& holds) {
  for (Field field : head.fields) {
    if (!is_method_override(field.name)) continue;
    while (!field.value.empty()) {
      if (holds(to_upper(trim(take_until(field.value, ','))))) return true;
    }
  }
  return std::ranges::any_of(find_method_overrides(head.query()), holds);
}

bool allows_port(const Rule& rule, uint16_t port) {
  return rule.effect == Effect::kAllow && rule.pattern.site.port_or_default() == port;
}

// For a `deny` or an `ask` whose host matches. A tunnel could carry any scheme, method and path.
bool bars_tunnel(const Rule& rule, Scheme scheme, uint16_t port) {
  const Site& site = rule.pattern.site;
  if (rule.pattern.looks_inside()) return true;
  if (site.scheme.value_or(scheme) != scheme) return site.port_or_default() == port;
  return site.port.value_or(port) == port;
}

// An `ask` that looks inside can hold nothing in a tunnel, where its requests are never seen.
bool bars_outright(const Rule& bar) {
  return bar.effect == Effect::kDeny || bar.pattern.looks_inside();
}

bool matches(const Rule& rule, const Request& request, const PathReading& reading) {
  const PathPattern& path = rule.pattern.path;
  if (rule.effect == Effect::kAllow) return applies(rule, request) && path.matches(reading);
  return !rule.pattern.body && path.matches_widely(reading) && applies(rule, request);
}

// Marks restrict, so they match as widely as a `deny` on the rule's own scheme and port. Otherwise
// a wider `allow` would let /ACME/x fetch, unmarked, what the origin also knows as /acme/x.
bool gives_marks(const Rule& rule, const Request& request) {
  const Pattern& pattern = rule.pattern;
  const auto is_listed = [&](std::string_view method) { return pattern.lists_method(method); };
  if (!allows_port(rule, request.authority.port)) return false;
  if (pattern.site.scheme == Scheme::kTcp) return true;
  if (pattern.site.scheme_or_default() != request.scheme) return false;
  if (!is_listed(to_upper(request.head.method)) && !any_override(request.head, is_listed)) {
    return false;
  }
  const std::string_view path = request.head.path();
  if (pattern.path.is_any() || is_plain_path(path)) {
    return pattern.path.matches_widely({path, path});
  }
  const Readings readings = readings_of(path);
  const std::string as_sent = normal_form(readings.paths.front());
  return !readings.complete || std::ranges::any_of(readings.paths, [&](const auto& reading) {
    return pattern.path.matches_widely({normal_form(reading), as_sent});
  });
}

// Two refusals agree, whatever their reasons.
bool agree(const Decision& a, const Decision& b) {
  if (a.allowed_by == nullptr || b.allowed_by == nullptr) return a.allowed_by == b.allowed_by;
  return a.outcome == b.outcome && a.allowed_by->has_options_of(*b.allowed_by);
}

}  // namespace

bool applies(const Rule& rule, const Request& request) {
  const Pattern& pattern = rule.pattern;
  const Site& site = pattern.site;
  const uint16_t port = request.authority.port;
  const auto is_listed = [&](std::string_view method) { return pattern.lists_method(method); };
  if (rule.effect == Effect::kAllow) {
    return site.scheme_or_default() == request.scheme && site.port_or_default() == port &&
           is_listed(request.head.method) && !any_override(request.head, std::not_fn(is_listed));
  }
  if (site.scheme.value_or(request.scheme) != request.scheme) return false;
  if (site.port.value_or(port) != port) return false;
  return is_listed(to_upper(request.head.method)) || any_override(request.head, is_listed);
}

RuleSet::RuleSet(std::vector<Rule> rules) : rules_(std::move(rules)) {
  for (size_t position = 0; position < rules_.size(); ++position) {
    const Rule& rule = rules_[position];
    index_.add(rule.pattern, position);
    if (rule.pattern.body) body_index_.add(rule.pattern, position);
    adds_up_ = adds_up_ || !rule.marks.empty() || rule.capture != Capture::kNone;
    has_quotas_ = has_quotas_ || rule.quotas;
  }
}

// Visits the rules whose host matches, but not in their order.
template <typename Visit>
void RuleSet::for_each_rule_on(const Host& host, const Visit& visit) const {
  index_.on(host, [&](size_t position) { visit(rules_[position]); });
}

// The same, but it may leave out those that match no reading of the path.
template <typename Visit>
void RuleSet::for_each_rule_near(const Request& request, const Visit& visit) const {
  const std::string_view path = request.head.path();
  if (!is_plain_path(path)) return for_each_rule_on(request.authority.host, visit);
  index_.at(request.authority.host, path, [&](size_t position) { visit(rules_[position]); });
}

template <typename Predicate>
const Rule* RuleSet::first_rule_on(const Host& host, const Predicate& holds) const {
  const Rule* first = nullptr;
  for_each_rule_on(host, [&](const Rule& rule) {
    if ((first == nullptr || &rule < first) && holds(rule)) first = &rule;
  });
  return first;
}

Decision RuleSet::decide_tunnel(Scheme scheme, const Authority& authority, Mode mode) const {
  const Rule* const bar = bar_to_tunnel(scheme, authority);
  if (bar != nullptr && bars_outright(*bar)) return {Outcome::kDeniedByRule, bar};
  const Rule* allow = first_rule_on(
      authority.host, [&](const Rule& rule) { return allows_port(rule, authority.port); });
  if (allow == nullptr && mode == Mode::kObserve && scheme == Scheme::kTcp) {
    allow = &observing_rule();
  } else if (allow == nullptr || allow->intercept ||
             allow->pattern.site.scheme_or_default() != scheme) {
    return {};
  }
  // A tunnel could carry a request that any rule for its host and port would match.
  Marks marks;
  for_each_rule_on(authority.host, [&](const Rule& rule) {
    if (allows_port(rule, authority.port)) marks |= rule.marks;
  });
  if (bar != nullptr) return {Outcome::kAsk, bar, allow, marks};
  return {Outcome::kAllow, allow, allow, marks};
}

const Rule* RuleSet::bar_to_tunnel(Scheme scheme, const Authority& authority) const {
  const auto bars = [&](const Rule& rule) {
    if (rule.effect == Effect::kAllow) return rule.pattern.body != nullptr;
    return bars_tunnel(rule, scheme, authority.port);
  };
  const Rule* const outright = first_rule_on(
      authority.host, [&](const Rule& rule) { return bars(rule) && bars_outright(rule); });
  return outright != nullptr ? outright : first_rule_on(authority.host, bars);
}

bool RuleSet::may_allow_http(const Authority& authority) const {
  const auto allows_http = [&](const Rule& rule) {
    return allows_port(rule, authority.port) && rule.pattern.site.scheme != Scheme::kTcp;
  };
  return first_rule_on(authority.host, allows_http) != nullptr;
}

bool RuleSet::reads_bodies_on(const Host& host) const {
  bool reads = false;
  body_index_.on(host, [&reads](size_t /*position*/) { reads = true; });
  return reads;
}

Decision RuleSet::decide(const Request& request, Mode mode) const {
  if (request.scheme == Scheme::kTcp) return decide_tunnel(request.scheme, request.authority, mode);
  const std::string_view path = request.head.path();
  Decision decision = !is_plain_path(path) && path_matters(request)
                          ? decide_all_readings(request, mode)
                          : decide_reading(request, {path, path}, mode);
  if (adds_up_ && decision.allowed_by != nullptr) add_up(request, decision);
  return decision;
}

void RuleSet::add_up(const Request& request, Decision& decision) const {
  for_each_rule_near(request, [&](const Rule& rule) {
    const bool has_more = !decision.marks.has_all(rule.marks) || rule.capture != Capture::kNone;
    if (!has_more || !gives_marks(rule, request)) return;
    decision.marks |= rule.marks;
    decision.capture = decision.capture | rule.capture;
  });
}

std::vector<QuotasPointer> RuleSet::quotas_of(Scheme scheme, const Authority& authority,
                                              const RequestHead* head) const {
  std::vector<QuotasPointer> found;
  const auto consider = [&](const Rule& rule) {
    if (!rule.quotas) return;
    const bool counts = head != nullptr ? gives_marks(rule, {scheme, authority, *head})
                                        : allows_port(rule, authority.port);
    if (counts && std::ranges::count(found, rule.quotas) == 0) found.push_back(rule.quotas);
  };
  if (has_quotas_ && head != nullptr) for_each_rule_near({scheme, authority, *head}, consider);
  if (has_quotas_ && head == nullptr) for_each_rule_on(authority.host, consider);
  return found;
}

std::vector<const Rule*> RuleSet::asks_of(const Request& request) const {
  std::vector<const Rule*> asks;
  for (const std::string& reading : readings_of(request.head.path()).paths) {
    const std::string path = normal_form(reading);
    index_.at(request.authority.host, path, [&](size_t position) {
      const Rule& rule = rules_[position];
      if (rule.effect == Effect::kAsk && matches(rule, request, {path, path})) {
        asks.push_back(&rule);
      }
    });
  }
  std::ranges::sort(asks);
  asks.erase(std::ranges::unique(asks).begin(), asks.end());
  return asks;
}

bool RuleSet::path_matters(const Request& request) const {
  bool matters = false;
  for_each_rule_on(request.authority.host, [&](const Rule& rule) {
    matters = matters || (!rule.pattern.path.is_any() && applies(rule, request));
  });
  return matters;
}

Decision RuleSet::decide_reading(const Request& request, const PathReading& reading,
                                 Mode mode) const {
  std::array<const Rule*, 3> earliest{};
  const auto of = [&](Effect effect) -> const Rule*& {
    return earliest[static_cast<size_t>(effect)];
  };
  index_.at(request.authority.host, reading.path, [&](size_t position) {
    const Rule& rule = rules_[position];
    const Rule*& found = of(rule.effect);
    if ((found == nullptr || &rule < found) && matches(rule, request, reading)) found = &rule;
  });
  const Rule* allow = of(Effect::kAllow);
  if (allow == nullptr && mode == Mode::kObserve) allow = &observing_rule();
  if (of(Effect::kDeny) != nullptr) return {Outcome::kDeniedByRule, of(Effect::kDeny)};
  if (allow == nullptr) return {};
  if (of(Effect::kAsk) != nullptr) return {Outcome::kAsk, of(Effect::kAsk), allow};
  return {Outcome::kAllow, allow, allow};
}

Decision RuleSet::decide_all_readings(const Request& request, Mode mode) const {
  const Readings readings = readings_of(request.head.path());
  const std::string as_sent = normal_form(readings.paths.front());
  Decision decision = decide_reading(request, {as_sent, as_sent}, mode);
  for (size_t i = 1; i < readings.paths.size(); ++i) {
    const Decision other = decide_reading(request, {normal_form(readings.paths[i]), as_sent}, mode);
    if (!agree(decision, other)) {
      return {Outcome::kAmbiguousPath, other.rule != nullptr ? other.rule : decision.rule};
    }
    if (decision.rule == nullptr) decision = other;
  }
  if (!readings.complete && decision.allowed_by != nullptr) {
    return {Outcome::kAmbiguousPath, decision.rule};
  }
  return decision;
}

}  // namespace exeat::policy
