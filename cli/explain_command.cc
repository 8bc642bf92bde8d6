// `exeat explain`.

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "base/text.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "config/additions.h"
#include "config/amendments.h"
#include "config/question.h"

namespace exeat::cli {
namespace {

using config::Answer;
using config::Question;

std::string answer_text(const Question& question, std::string_view profile, const Answer& answer) {
  std::string text = fmt::format(
      "{}: {} {}://{}{}\n", answer.decision, question.head.method, scheme_name(question.scheme),
      question.authority.to_string(default_port(question.scheme)), printable(question.head.path()));
  const auto add = [&](std::string_view label, std::string_view value) {
    if (!value.empty()) text += fmt::format("  {:<12}{}\n", label, printable(value));
  };
  add("profile", profile);
  add("reason", answer.reason);
  add("rule", answer.rule != nullptr
                  ? fmt::format("{}: {}", name_of(answer.rule->effect), answer.rule->text)
                  : "");
  add("source", answer.rule != nullptr ? answer.rule->source : "");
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
  add("rule", answer.rule != nullptr ? answer.rule->text : "");
  add("effect", answer.rule != nullptr ? name_of(answer.rule->effect) : "");
  add("source", answer.rule != nullptr ? answer.rule->source : "");
  add("credential", answer.credential);
  object["marks"] = to_json(answer.marks.names());
  object["observed"] = answer.is_observed;
  object["safe_outlet"] = answer.safe_outlet;
  add("note", answer.note);
  return json::serialize(object) + '\n';
}

}  // namespace

Result<int> explain(const Context& context, const ExplainOptions& options) {
  const Result<Question> asked = Question::parse(options.method, options.url);
  if (!asked) {
    report(asked.error().message);
    return kBadUsage;  // Not kFailure, which means "denied".
  }
  const Question& question = *asked;
  const auto snapshot = EXEAT_TRY(load_config(context));
  const std::string_view name = options.profile.empty() ? config::kDefaultProfile : options.profile;
  const auto base = EXEAT_TRY(snapshot->profile(name));
  const auto extended =
      EXEAT_TRY(config::extend(*base, {.presets = options.presets}, "", snapshot->credentials));
  const std::vector<store::RuleRow> added = EXEAT_TRY(added_rules(context));
  const auto profile = config::amend(extended, added, {}, snapshot->credentials, wall_now());
  const policy::Marks marks = EXEAT_TRY(policy::Marks::parse(options.marks));
  const Answer answer = config::answer_to(question, *profile, snapshot->origins, marks);
  return print((context.json ? answer_json : answer_text)(question, name, answer),
               answer.decision == "allow" ? kSuccess : kFailure);
}

}  // namespace exeat::cli
