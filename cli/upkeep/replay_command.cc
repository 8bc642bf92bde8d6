// `exeat replay`.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "cli/access.h"
#include "cli/output.h"
#include "cli/upkeep/commands.h"
#include "cli/upkeep/past.h"
#include "config/load.h"

namespace exeat::cli {
namespace {

using Verdict = PastRequest::Verdict;

// Requests to one host that change in one way, by one rule.
struct Change {
  std::string profile;
  std::string before;
  std::string after;
  std::string host;
  std::string rule;

  auto operator<=>(const Change&) const = default;
};

struct Sample {
  uint64_t count = 0;
  std::string request;
  std::string id;
};

std::string outcome_of(std::string_view verdict, std::string_view credential) {
  return credential.empty() ? std::string(verdict) : fmt::format("{} with {}", verdict, credential);
}

class Replay {
 public:
  Replay(const config::Origins& origins, PastProfiles& profiles)
      : origins_(origins), profiles_(profiles) {}

  void add(const PastRequest& request) {
    ++requests_;
    const config::Answer answer =
        config::answer_to(request.question, profiles_.of(request), origins_);
    if (profiles_.had_own_key(request) &&
        (answer.reason == "no_rule" || answer.decision == "allow")) {
      return;
    }

    const std::string_view verdict = answer.is_observed && answer.decision == "allow"
                                         ? name_of(Verdict::kObserved)
                                         : answer.decision;
    const std::string_view credential =
        request.verdict == Verdict::kAllow ? request.credential : "";
    if (verdict == name_of(request.verdict) && answer.credential == credential) return;
    const config::Question& question = request.question;
    const std::string host = question.authority.to_string(default_port(question.scheme));
    Sample& sample = changes_[{
        std::string(request.profile), outcome_of(name_of(request.verdict), credential),
        outcome_of(verdict, answer.credential), host,
        answer.rule != nullptr ? fmt::format("{} ({})", quote(*answer.rule), answer.rule->source)
                               : ""}];
    if (sample.count++ > 0) return;
    sample.request = fmt::format(
        "{} {}{}{}", question.head.method,
        question.scheme == Scheme::kHttps ? "" : fmt::format("{}://", scheme_name(question.scheme)),
        host, question.head.target);
    sample.id = request.id;
  }

  uint64_t requests() const { return requests_; }

  // The commonest first.
  json::array changes() const {
    std::vector<std::pair<Change, Sample>> sorted(changes_.begin(), changes_.end());
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const auto& each) { return each.second.count; });
    json::array listed;
    for (const auto& [change, sample] : sorted) {
      listed.push_back(
          json::object{{"requests", sample.count},
                       {"profile", as_text(change.profile)},
                       {"before", change.before},
                       {"after", change.after},
                       {"host", change.host},
                       {"rule", change.rule.empty() ? json::value() : as_text(change.rule)},
                       {"example", as_text(sample.request)},
                       {"id", sample.id}});
    }
    return listed;
  }

 private:
  const config::Origins& origins_;
  PastProfiles& profiles_;
  std::map<Change, Sample> changes_;
  uint64_t requests_ = 0;
};

}  // namespace

Result<int> replay(const Context& context, const ReplayOptions& options) {
  const auto chosen = [&] {
    return context.config_was_named ? load_config(context) : load_live_config(context);
  };
  const auto snapshot = EXEAT_TRY(options.file.empty() ? chosen() : config::load(options.file));
  PastProfiles profiles(*snapshot, EXEAT_TRY(added_rules(context)));
  Replay replay(snapshot->origins, profiles);
  const uint64_t left_out =
      EXEAT_TRY(read_past(context, options.past, profiles, std::bind_front(&Replay::add, &replay)));
  if (replay.requests() == 0 && !options.past.profile.empty()) {
    EXEAT_TRY(snapshot->profile(options.past.profile));
  }

  const json::array changes = replay.changes();
  int64_t changed = 0;
  for (const json::value& change : changes) changed += change.at("requests").to_number<int64_t>();
  const int status = options.fails_on_change && changed > 0 ? kFailure : kSuccess;
  if (context.json) {
    EXEAT_TRY(print_json(json::object{{"file", as_text(snapshot->file)},
                                      {"requests", replay.requests()},
                                      {"changed", changed},
                                      {"left_out", left_out},
                                      {"changes", changes}}));
    return status;
  }
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"requests", "profile", "before", "after", "rule", "example"});
  if (!changes.empty()) EXEAT_TRY(print_list(context, changes, kColumns));
  const std::string others =
      left_out == 0
          ? ""
          : fmt::format(" {} more were refused for other reasons than their method, host and path.",
                        left_out);
  return print(
      fmt::format("{} of {} would be decided otherwise by {}.{}\n", changed,
                  counted(replay.requests(), "request"), printable(snapshot->file), others),
      status);
}

}  // namespace exeat::cli
