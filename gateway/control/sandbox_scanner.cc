#include "gateway/control/sandbox_scanner.h"

#include <utility>

#include "base/ascii.h"
#include "inspect/digit_runs.h"

namespace exeat::gateway {

Result<SandboxScanner> SandboxScanner::of(const Registry::Entry& entry, vault::Broker& broker) {
  const auto plan = std::make_shared<const Plan>(entry.terms, entry.row.user, entry.row.id);
  auto secrets = EXEAT_TRY(broker.unseal_all({plan->needs.begin(), plan->needs.end()}));
  SandboxScanner scanner;
  scanner.keyring_ = std::make_shared<const Keyring>(plan, std::move(secrets));
  return scanner;
}

std::string SandboxScanner::masked(std::string_view text) const {
  inspect::Findings unused;
  return inspect::Inspector(*keyring_->plan()->profile->detectors, keyring_->secret_set(), unused)
      .for_the_record(text);
}

std::vector<std::string> SandboxScanner::masked(std::vector<std::string> texts) const {
  for (std::string& text : texts) text = masked(text);
  return texts;
}

std::string SandboxScanner::secret_in(std::string_view bytes) const {
  const std::vector<inspect::Span> runs = inspect::find_base64_runs(bytes);
  inspect::Found found;
  keyring_->secret_set().find({.text = bytes, .runs = runs}, false, found);
  for (const inspect::Match& match : found.matches) {
    std::string_view name = match.detector->name;
    if (take_until(name, ':') == "secret") return std::string(name);
  }
  return {};
}

}  // namespace exeat::gateway
