#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/host.h"
#include "base/http_message.h"
#include "policy/rule.h"
#include "policy/rule_index.h"

namespace exeat::policy {

struct Request {
  Scheme scheme;
  const Authority& authority;
  // For the method, the target and method-override headers.
  const RequestHead& head;
};

// For a rule whose host matches: whether its scheme, port and methods do.
bool applies(const Rule& rule, const Request& request);

struct Decision {
  enum class Outcome : uint8_t {
    kAllow,
    kNoRule,
    kDeniedByRule,
    kAsk,
    kAmbiguousPath,  // Two readings of the path decide differently.
  };

  Outcome outcome = Outcome::kNoRule;
  // The rule that decided; null for kNoRule. It lives as long as its RuleSet.
  const Rule* rule = nullptr;
  // For kAllow and kAsk: the first `allow` that matched, which supplies the options.
  const Rule* allowed_by = nullptr;
  // For kAllow and kAsk: what every `allow` that matched marks, and captures.
  Marks marks;
  Capture capture = Capture::kNone;

  bool is_observed() const { return allowed_by == &observing_rule(); }
  // Whether it may go, at once or when somebody has said so.
  bool may_go() const { return outcome == Outcome::kAllow || outcome == Outcome::kAsk; }
};

// What happens to a request that no `allow` matches.
enum class Mode : uint8_t { kEnforce, kObserve };

// A profile's rules, in order. Immutable.
class RuleSet {
 public:
  RuleSet() = default;
  explicit RuleSet(std::vector<Rule> rules);

  // Looks only at the rules for the request's host, and allocates only for a path with escapes or
  // several readings.
  Decision decide(const Request& request, Mode mode = Mode::kEnforce) const;
  // For a connection that would be relayed as it is: kTcp, or kHttps for `intercept: false`. It is
  // allowed only if the first `allow` for its host and port is of that kind.
  Decision decide_tunnel(Scheme scheme, const Authority& authority,
                         Mode mode = Mode::kEnforce) const;

  // Every `ask` that matches any reading of the request's path, in their order.
  std::vector<const Rule*> asks_of(const Request& request) const;

  // Those of every `allow` that would give the request marks, each once. A tunnel has no `head`.
  std::vector<QuotasPointer> quotas_of(Scheme scheme, const Authority& authority,
                                       const RequestHead* head) const;
  // The `deny`, `ask` or rule on bodies that uninspected bytes to this place could get round; else
  // null.
  const Rule* bar_to_tunnel(Scheme scheme, const Authority& authority) const;
  // Whether there is any request to this place that an `allow` would match.
  bool may_allow_http(const Authority& authority) const;
  bool reads_bodies_on(const Host& host) const;
  const std::vector<Rule>& rules() const { return rules_; }

  // An earlier `allow` that leaves `allow`, one of rules(), nothing to decide; else null.
  const Rule* hider_of(const Rule& allow) const;

 private:
  template <typename Visit>
  void for_each_rule_on(const Host& host, const Visit& visit) const;
  template <typename Visit>
  void for_each_rule_near(const Request& request, const Visit& visit) const;
  template <typename Predicate>
  const Rule* first_rule_on(const Host& host, const Predicate& holds) const;
  Decision decide_reading(const Request& request, const PathReading& reading, Mode mode) const;
  Decision decide_all_readings(const Request& request, Mode mode) const;
  void add_up(const Request& request, Decision& decision) const;
  bool path_matters(const Request& request) const;

  std::vector<Rule> rules_;
  RuleIndex index_;
  // Only the rules that read bodies.
  RuleIndex body_index_;
  bool adds_up_ = false;
  bool has_quotas_ = false;
};

}  // namespace exeat::policy
