#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "inspect/choices.h"
#include "policy/capture.h"
#include "policy/credential.h"
#include "policy/marks.h"
#include "policy/pattern.h"
#include "policy/quota.h"

namespace exeat::policy {

enum class Effect : uint8_t { kAllow, kAsk, kDeny };

// What happens to a credential that the sandbox brought itself.
enum class Foreign : uint8_t { kDeny, kReplace, kKeep };

struct Rule {
  Effect effect = Effect::kDeny;
  // The pattern as it was written; records and denials quote it.
  std::string text;
  // Where it was written: "exeat.yaml:12", "--allow" or "--secret".
  std::string source;

  // The options of an `allow`.
  std::shared_ptr<const Credential> credential;
  Foreign foreign = Foreign::kDeny;
  bool private_addresses = false;
  // False for tcp:// and `intercept: false`: the connection is relayed as it is.
  bool intercept = true;
  // Protocols besides WebSocket that a request may switch to, in lower case.
  std::vector<std::string> upgrades;
  // Nothing sent here reaches an outsider, so it stays open to a sandbox with both marks.
  bool safe_outlet = false;
  Capture capture = Capture::kNone;
  // Changes what the profile says about inspection. Null for most.
  std::shared_ptr<const inspect::Choices> inspection;

  // Not an option: every `allow` that matches gives its marks, whether or not it is the first.
  Marks marks;
  // Likewise. Null for most.
  QuotasPointer quotas;
  // Whoever builds a RuleSet after this time leaves the rule out.
  std::optional<WallTime> expires;

  Pattern pattern;

  // A rule with no source and no options.
  static Result<Rule> parse(Effect effect, std::string_view text, ToAscii to_ascii = nullptr);

  // What a person's own account shows is private.
  Marks marks_of_credential() const {
    return credential && credential->is_personal ? Marks(Mark::kPrivate) : Marks();
  }
  bool has_options() const { return !has_options_of(Rule()); }
  bool has_options_of(const Rule& other) const;
};

// The key that a config writes it under.
std::string_view name_of(Effect effect);

// "ask: a.test/x", or with a body: "allow: a.test/mcp, mcp: {tools: search}".
std::string quote(const Rule& rule);

// The `allow` of what a profile in observe mode lets through unmatched. It has no text or options.
const Rule& observing_rule();

}  // namespace exeat::policy
