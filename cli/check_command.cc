#include <string>
#include <utility>

#include "base/diagnostics.h"
#include "base/text.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/trifecta_report.h"
#include "config/examples.h"
#include "config/warnings.h"

namespace exeat::cli {
namespace {

std::string summary_text(const config::Snapshot& snapshot) {
  std::string text = fmt::format("{} is valid (revision {}, {})\n", printable(snapshot.file),
                                 snapshot.revision, counted(snapshot.listeners.size(), "listener"));
  for (const auto& [name, profile] : snapshot.profiles) {
    text +=
        fmt::format("profile {}: {}, {}\n", name, counted(profile->rules.rules().size(), "rule"),
                    counted(profile->credentials.size(), "credential"));
    text += trifecta_text(*profile);
  }
  if (!snapshot.examples.empty()) {
    text += fmt::format("{}, as expected\n", counted(snapshot.examples.size(), "example"));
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
                             {"examples", snapshot.examples.size()},
                             {"warnings", to_json(config::warnings(snapshot))}};
  return json::serialize(summary) + '\n';
}

}  // namespace

Result<int> check(const Context& context) {
  const auto snapshot = load_config(context);
  const std::vector<std::string> failed =
      snapshot ? config::failed_examples(**snapshot, wall_now()) : std::vector<std::string>();
  if (snapshot && failed.empty()) {
    return print(context.json ? summary_json(**snapshot) : summary_text(**snapshot), kSuccess);
  }
  const Error error = snapshot
                          ? fail("{} of {} failed; mend the rules, or the examples", failed.size(),
                                 counted((*snapshot)->examples.size(), "example"))
                          : snapshot.error();
  if (context.json) {
    json::object refusal{{"valid", false}, {"error", printable(error.message)}};
    if (!failed.empty()) refusal["failed_examples"] = as_texts(failed);
    EXEAT_TRY(print_json(refusal));
  }
  for (const std::string& line : failed) report(line);
  return error;
}

}  // namespace exeat::cli
