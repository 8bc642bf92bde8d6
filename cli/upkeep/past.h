#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "cli/upkeep/commands.h"
#include "config/additions.h"
#include "config/question.h"
#include "store/store.h"

namespace exeat::cli {

// A `request` record. Its views are valid during the visit.
struct PastRequest {
  // What the rules made of it.
  enum class Verdict : uint8_t { kAllow, kObserved, kAsk, kDeny };

  config::Question question;
  Verdict verdict = Verdict::kAllow;
  // Whether an `allow` for its host, method and path is all that it lacked.
  bool lacked_a_rule = false;
  bool went_out = false;
  std::string_view id;
  std::string_view profile;
  std::string_view sandbox;
  std::string_view credential;
};

// A config's profiles as each sandbox of the log had them: with the flags of its `run`, and with
// the rules and approvals that it alone had at the time.
class PastProfiles {
 public:
  // `added` are today's added rules.
  PastProfiles(const config::Snapshot& snapshot, std::vector<store::RuleRow> added);

  // For each `sandbox` and `rule` record, in the log's order.
  void note(const json::value& record);
  // It lives as long as this. One that has left the config allows nothing, as after a reload.
  const config::Profile& of(const PastRequest& request);
  // Whether it went with a key of its `run`, of which the log has the name and not the hosts.
  bool had_own_key(const PastRequest& request) const;

 private:
  struct Sandbox {
    config::Additions additions;
    std::vector<std::string> secrets;
    std::vector<store::RuleRow> rules;
  };

  const config::Snapshot& snapshot_;
  std::vector<store::RuleRow> added_;
  std::map<std::string, Sandbox, std::less<>> sandboxes_;
  std::map<std::string, std::shared_ptr<const config::Profile>> profiles_;
};

// Oldest first. It returns how many requests it has left out: those that something other than a
// rule on their heads refused, and those whose host is masked.
Result<uint64_t> read_past(const Context& context, const PastOptions& options,
                           PastProfiles& profiles,
                           const std::function<void(const PastRequest&)>& visit);

std::string_view name_of(PastRequest::Verdict verdict);

}  // namespace exeat::cli
