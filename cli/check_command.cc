#include <fmt/ranges.h>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/trifecta_report.h"
#include "config/additions.h"
#include "config/names.h"
#include "config/warnings.h"
#include "policy/body/body_rules.h"

namespace exeat::cli {
namespace {

using Outcome = policy::Decision::Outcome;

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string summary_text(const config::Snapshot& snapshot) {
  std::string text = fmt::format("{} is valid (revision {}, {})\n", printable(snapshot.file),
                                 snapshot.revision, counted(snapshot.listeners.size(), "listener"));
  for (const auto& [name, profile] : snapshot.profiles) {
    text +=
        fmt::format("profile {}: {}, {}\n", name, counted(profile->rules.rules().size(), "rule"),
                    counted(profile->credentials.size(), "credential"));
    text += trifecta_text(*profile);
  }
  for (const std::string& warning : config::warnings(snapshot)) {
    text += "warning: " + printable(warning) + '\n';
  }
  return text;
}

std::string summary_json(const config::Snapshot& snapshot) {
  json::array profiles;
  for (const auto& [name, profile] : snapshot.profiles) {
    json::array credentials;
    for (const auto& credential : profile->credentials) credentials.emplace_back(credential->name);
    profiles.push_back(json::object{{"name", name},
                                    {"rules", profile->rules.rules().size()},
                                    {"credentials", std::move(credentials)},
                                    {"trifecta", trifecta_json(*profile)}});
  }
  const json::object summary{{"valid", true},
                             {"file", printable(snapshot.file)},
                             {"revision", snapshot.revision},
                             {"listeners", snapshot.listeners.size()},
                             {"profiles", std::move(profiles)},
                             {"warnings", to_json(config::warnings(snapshot))}};
  return json::serialize(summary) + '\n';
}

// The request that a client would make for a method and a URL.
struct Question {
  Scheme scheme = Scheme::kHttps;
  Authority authority;
  RequestHead head;
};

Result<Question> parse_question(const ExplainOptions& options) {
  Question question;
  question.head.method = to_upper(trim(options.method));
  if (!is_token(question.head.method)) {
    return fail("the first argument must be a method; write it like: explain GET example.com/path");
  }
  std::string_view url = trim(options.url);
  const policy::Site site = EXEAT_TRY(policy::Site::take(url, config::to_ascii));
  if (site.host.is_wildcard()) return fail("a URL names one host; put a name in place of the '*'");
  if (site.scheme == Scheme::kTcp) {
    if (!site.port) return fail("a tcp:// URL has a port; write it like tcp://host:5432");
    return Question{Scheme::kTcp, {site.host.base(), *site.port}, {.method = "CONNECT"}};
  }
  question.scheme = site.scheme_or_default();
  question.authority = {site.host.base(), site.port_or_default()};
  question.head.target = url.starts_with('/') ? "" : "/";
  question.head.target += take_until(url, '#');
  return question;
}

// Each member is empty where it does not apply.
struct Answer {
  std::string decision;
  std::string reason;
  std::string rule;
  std::string effect;
  std::string source;
  std::string credential;
  std::string note;
  // Those that the answer would give.
  policy::Marks marks;
  bool safe_outlet = false;
};

Answer verdict_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::kAllow: return {.decision = "allow"};
    case Outcome::kNoRule:
      return {.decision = "deny", .reason = "no_rule", .note = "no allow rule matches"};
    case Outcome::kDeniedByRule: return {.decision = "deny", .reason = "denied_by_rule"};
    case Outcome::kAsk:
      return {.decision = "ask",
              .reason = "not_approved",
              .note = "this version has no approvals, so the gateway refuses the request"};
    case Outcome::kAmbiguousPath:
      return {
          .decision = "deny",
          .reason = "bad_request",
          .note = "servers read this path in several ways, and the rules decide them differently"};
  }
  return {};
}

Answer answer_to(const Question& question, const config::Profile& profile,
                 const config::Origins& origins) {
  // A tcp:// rule takes every connection to its port, whatever that carries.
  policy::Decision tunnel = profile.rules.decide_tunnel(Scheme::kTcp, question.authority);
  if (tunnel.outcome != Outcome::kAllow) {
    tunnel = profile.rules.decide_tunnel(question.scheme, question.authority);
  }
  const bool is_tunnel = tunnel.outcome == Outcome::kAllow;
  const policy::Decision decision =
      is_tunnel ? tunnel
                : profile.rules.decide({question.scheme, question.authority, question.head});
  Answer answer = verdict_of(decision.outcome);
  if (decision.rule == nullptr) return answer;
  const policy::Rule& rule = *decision.rule;
  answer.rule = rule.text;
  answer.effect = name_of(rule.effect);
  answer.source = rule.source;
  if (decision.outcome != Outcome::kAllow) return answer;
  if (rule.credential) answer.credential = rule.credential->name;
  if (rule.credential && rule.credential->needs_grant && answer.note.empty()) {
    answer.note = "only while the sandbox has a grant of the credential";
  }
  answer.marks = decision.marks | rule.marks_of_credential();
  answer.safe_outlet = rule.safe_outlet;
  answer.note = config::address_obstacle(rule, question.authority.host, origins)
                    .value_or(is_tunnel ? "the connection is relayed uninspected" : "");
  if (answer.note.empty()) {
    answer.note = policy::note_on_body(profile.rules,
                                       {question.scheme, question.authority, question.head}, rule);
  }
  return answer;
}

// For a sandbox that has `held` already.
void apply_trifecta(policy::Trifecta trifecta, policy::Marks held, Answer& answer) {
  if (answer.decision != "allow" || answer.safe_outlet || !confines(trifecta, held)) return;
  const bool asks = trifecta == policy::Trifecta::kAsk;
  answer.decision = asks ? "ask" : "deny";
  answer.reason = asks ? "not_approved" : "trifecta";
  answer.note = "the sandbox has both marks, and the rule is no safe outlet";
  answer.credential.clear();
  answer.marks = {};
}

std::string answer_text(const Question& question, std::string_view profile, const Answer& answer) {
  std::string text = fmt::format(
      "{}: {} {}://{}{}\n", answer.decision, question.head.method, scheme_name(question.scheme),
      question.authority.to_string(default_port(question.scheme)), printable(question.head.path()));
  const auto add = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) text += fmt::format("  {:<12}{}\n", label, printable(value));
  };
  add("profile", profile);
  add("reason", answer.reason);
  add("rule", answer.rule.empty() ? "" : answer.effect + ": " + answer.rule);
  add("source", answer.source);
  add("credential", answer.credential);
  add("marks", fmt::format("{}", fmt::join(answer.marks.names(), ", ")));
  add("safe outlet", answer.safe_outlet ? "yes" : "");
  add("note", answer.note);
  return text;
}

std::string answer_json(const Question& question, std::string_view profile, const Answer& answer) {
  json::object object;
  const auto add = [&](std::string_view key, std::string_view value) {
    object[key] = value.empty() ? json::value() : json::value(printable(value));
  };
  add("decision", answer.decision);
  add("reason", answer.reason);
  add("profile", profile);
  add("method", question.head.method);
  add("scheme", scheme_name(question.scheme));
  add("host", question.authority.host.text());
  object["port"] = question.authority.port;
  add("path", question.head.path());
  add("rule", answer.rule);
  add("effect", answer.effect);
  add("source", answer.source);
  add("credential", answer.credential);
  object["marks"] = to_json(answer.marks.names());
  object["safe_outlet"] = answer.safe_outlet;
  add("note", answer.note);
  return json::serialize(object) + '\n';
}

}  // namespace

Result<int> check(const Context& context) {
  const auto snapshot = load_config(context);
  if (snapshot) {
    return print(context.json ? summary_json(**snapshot) : summary_text(**snapshot), kSuccess);
  }
  if (context.json) {
    const json::object refusal{{"valid", false}, {"error", printable(snapshot.error().message)}};
    EXEAT_TRY(print(json::serialize(refusal) + '\n', kFailure));
  }
  return snapshot.error();
}

Result<int> explain(const Context& context, const ExplainOptions& options) {
  const Result<Question> asked = parse_question(options);
  if (!asked) {
    report(asked.error().message);
    return kBadUsage;  // Not kFailure, which means "denied".
  }
  const Question& question = *asked;
  const auto snapshot = EXEAT_TRY(load_config(context));
  const std::string_view name = options.profile.empty() ? config::kDefaultProfile : options.profile;
  const auto base = EXEAT_TRY(snapshot->profile(name));
  const auto profile =
      EXEAT_TRY(config::extend(*base, {.presets = options.presets}, "", snapshot->credentials));
  Answer answer = answer_to(question, *profile, snapshot->origins);
  apply_trifecta(profile->trifecta, EXEAT_TRY(policy::Marks::parse(options.marks)), answer);
  return print((context.json ? answer_json : answer_text)(question, name, answer),
               answer.decision == "allow" ? kSuccess : kFailure);
}

}  // namespace exeat::cli
