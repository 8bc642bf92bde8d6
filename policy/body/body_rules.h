#pragma once

#include <string>
#include <vector>

#include "policy/body/body_pattern.h"
#include "policy/decision.h"

namespace exeat::policy {

struct BodyDecision {
  // Never kAmbiguousPath.
  Decision::Outcome outcome = Decision::Outcome::kAllow;
  // For a refusal: the act, and the rule that names it or, for kNoRule, one that leaves it out.
  const Act* act = nullptr;
  const Rule* rule = nullptr;
};

// The rules that must read one request's body. They are asked after RuleSet::decide() has allowed
// it, and can only refuse. It lives no longer than its RuleSet.
//
// An `allow` among them limits its place for all other rules too, so it applies as widely as a
// `deny` does. Else a broader `allow`, or another spelling of the path, would lift the limit.
class BodyRules {
 public:
  BodyRules() = default;
  // `allowed_by` is the rule that supplies the request's options. An error, which quotes nothing,
  // says why the rules cannot read this request.
  static Result<BodyRules> select(const RuleSet& rules, const Request& request,
                                  const Rule& allowed_by);

  bool empty() const { return entries_.empty(); }
  // These two need a rule.
  const Rule& first() const { return *entries_.front().rule; }
  BodyFormat format() const { return first().pattern.body->format; }

  BodyDecision decide(const Acts& acts) const;

 private:
  struct Entry {
    const Rule* rule;
    // False for an `allow` that only limits.
    bool can_match;

    bool operator==(const Entry&) const = default;
  };

  static std::vector<Entry> entries_for(const RuleSet& rules, const Request& request,
                                        const Rule& allowed_by, const std::string& path);
  const Rule* find(Effect effect, const Act& act) const;

  std::vector<Entry> entries_;
};

// Whether this asks for the refs of a repository, for a push that a `git` rule will read.
bool precedes_ruled_push(const RuleSet& rules, const Request& request);

// For `explain`: how the outcome depends on the body; empty if it does not.
std::string note_on_body(const RuleSet& rules, const Request& request, const Rule& allowed_by);

// Whether the path of a `git` rule reaches pushes to a repository such as "acme/app".
bool covers_repository(const Rule& rule, std::string_view repository);
// Whether both read bodies, and in one way.
bool share_a_format(const Rule& a, const Rule& b);

}  // namespace exeat::policy
