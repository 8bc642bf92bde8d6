#include "config/examples.h"

#include "config/amendments.h"
#include "config/question.h"

namespace exeat::config {
namespace {

using policy::Effect;

Result<Example> read_example(const Node& node) {
  const Error shapeless = node.error(
      "an example has one of allow, ask and deny; write it like '- deny: POST example.com/upload'");
  if (node.kind != Node::Kind::kMap) return shapeless;
  EXEAT_TRY(node.check_keys({"allow", "ask", "deny", "marks", "credential"}));
  Example example;
  for (const Effect effect : {Effect::kAllow, Effect::kAsk, Effect::kDeny}) {
    const Node* const request = node.find(name_of(effect));
    if (request == nullptr) continue;
    if (!example.request.empty()) return shapeless;
    example.expected = effect;
    example.request = EXEAT_TRY(request->text());
    EXEAT_TRY(request->locate(Question::parse(example.request)));
  }
  if (example.request.empty()) return shapeless;
  const std::vector<std::string> marks = EXEAT_TRY(node.part("marks").texts());
  example.marks = EXEAT_TRY(node.locate(policy::Marks::parse(marks)));
  EXEAT_TRY(node.read("credential", example.credential));
  return example;
}

// Empty if there is none.
std::string fault_of(const Example& example, const Answer& answer) {
  const std::string cause = answer.rule != nullptr && answer.reason != "trifecta"
                                ? fmt::format("'{}' ({})", quote(*answer.rule), answer.rule->source)
                                : answer.note;
  if (answer.decision != name_of(example.expected)) {
    return fmt::format("expects {}, and gets {}: {}", name_of(example.expected), answer.decision,
                       cause);
  }
  const bool has_one = answer.allowed_by != nullptr && answer.allowed_by->credential;
  const std::string sent = has_one ? answer.allowed_by->credential->name : "none";
  if (example.credential.empty() || example.credential == sent) return {};
  return fmt::format("expects the credential {}, and gets {}: {}", example.credential, sent, cause);
}

}  // namespace

Result<std::vector<Example>> read_examples(const Node& profiles, std::string_view file_name) {
  std::vector<Example> examples;
  for (const Node& profile : profiles.children) {
    for (const Node& item : profile.part("examples").items()) {
      Example& example = examples.emplace_back(EXEAT_TRY(read_example(item)));
      example.profile = profile.key;
      example.source = fmt::format("{}:{}", file_name, item.line);
    }
  }
  return examples;
}

std::vector<std::string> failed_examples(const Snapshot& snapshot, WallTime now) {
  std::vector<std::string> lines;
  Profile profile;
  for (const Example& example : snapshot.examples) {
    if (profile.name != example.profile) {
      profile = *amend(*snapshot.profile(example.profile), {}, {}, snapshot.credentials, now);
      profile.mode = policy::Mode::kEnforce;
    }
    const std::string fault = fault_of(
        example,
        answer_to(*Question::parse(example.request), profile, snapshot.origins, example.marks));
    if (!fault.empty()) {
      lines.push_back(fmt::format("{}: {} {}", example.source, example.request, fault));
    }
  }
  return lines;
}

}  // namespace exeat::config
