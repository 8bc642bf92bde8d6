#include "gateway/identity/profile_book.h"

#include "config/amendments.h"
#include "gateway/identity/sandbox.h"
#include "gateway/identity/stored_additions.h"

namespace exeat::gateway {
namespace {

// A sandbox that is known by its address has whichever profile its listener has now.
Result<std::string> listener_profile(const config::Snapshot& config, std::string_view key) {
  for (const config::Listener& listener : config.listeners) {
    if (listener.address == listener_in(key) && !listener.profile.empty()) return listener.profile;
  }
  return fail("its listener is no longer in the config");
}

// And one that a JWT names has whichever its claim chooses now.
Result<std::string> claimed_profile(const config::Snapshot& config, const store::SandboxRow& row) {
  const config::Issuer* const issuer = config.issuer(issuer_in(row.identity));
  if (issuer != nullptr && issuer->profiles.contains(row.profile_claim)) {
    return issuer->profiles.at(row.profile_claim);
  }
  return fail("its issuer no longer gives it a profile");
}

}  // namespace

void ProfileBook::reconfigure(std::shared_ptr<const config::Snapshot> config) {
  amended_.clear();
  config_ = std::move(config);
}

void ProfileBook::note_rules(bool concern_all) {
  if (concern_all) amended_.clear();
  with_own_rules_.clear();
  for (const store::RuleRow& rule : added_rules_) with_own_rules_.insert(rule.sandbox);
}

void ProfileBook::forget_rules_of(const std::string& sandbox) {
  if (with_own_rules_.erase(sandbox) == 0) return;
  std::erase_if(added_rules_, [&](const store::RuleRow& rule) { return rule.sandbox == sandbox; });
}

bool ProfileBook::is_unique(const store::SandboxRow& row) const {
  return is_booted(row) || with_own_rules_.contains(row.id);
}

Result<ProfileBook::Pointer> ProfileBook::resolve(store::SandboxRow& row) {
  if (row.kind == kByAddress) row.profile = EXEAT_TRY(listener_profile(*config_, row.identity));
  if (row.kind == kByJwt) row.profile = EXEAT_TRY(claimed_profile(*config_, row));
  Pointer profile = EXEAT_TRY(config_->profile(row.profile));
  if (row.user.empty() && profile->without_user) profile = profile->without_user;
  const config::Additions additions = EXEAT_TRY(decode_additions(row.additions));
  if (!additions.empty()) {
    profile =
        EXEAT_TRY(config::extend(*profile, additions, secret_owner(row.id), config_->credentials));
  }
  const auto amended = [&] {
    return config::amend(profile, added_rules_, row.id, config_->credentials, wall_now());
  };
  if (!additions.empty() || with_own_rules_.contains(row.id)) return amended();
  Pointer& shared = amended_[profile.get()];
  if (!shared) shared = amended();
  return shared;
}

ProfileBook::Pointer ProfileBook::none_for(const store::SandboxRow& row) const {
  const Pointer fallback = *config_->profile(config::kDefaultProfile);
  return std::make_shared<const config::Profile>(
      config::Profile{.name = row.profile, .detectors = fallback->detectors});
}

}  // namespace exeat::gateway
