#include "gateway/keys/plan.h"

#include <algorithm>

#include "vault/broker/recipe.h"

namespace exeat::gateway {
namespace {

Loan loan_for(const policy::Credential& credential, const Plan& plan) {
  Loan loan{.credential = &credential};
  if (credential.is_personal && plan.user.empty()) return loan;
  const std::string owner =
      credential.is_personal ? user_owner(plan.user) : credential.secret.owner;
  loan.key = {credential.secret.name, owner};
  loan.secrets = {loan.key};
  if (credential.recipe) {
    loan.key = credential.recipe->lease_for(plan.user, plan.sandbox);
    loan.recipe = credential.recipe->fingerprint;
    loan.secrets = credential.recipe->inputs(plan.user);
  } else if (const vault::Source* const source = plan.profile->cookbook->source_of(loan.key)) {
    loan.key = vault::fetched(loan.key);
    loan.recipe = source->fingerprint;
  }
  if (credential.use == policy::Credential::Use::kCertificate) {
    loan.certificate = loan.key;
  } else if (!credential.certificate.empty()) {
    loan.certificate = loan.secrets.emplace_back(SecretRef{credential.certificate, owner});
  }
  return loan;
}

SecretRef place_of(const SecretRef& secret, const config::Profile& profile) {
  return profile.cookbook->source_of(secret) != nullptr ? vault::fetched(secret) : secret;
}

}  // namespace

Plan::Plan(const Terms& terms, std::string_view its_user, std::string_view its_id)
    : profile(terms.profile), user(user_for(terms, its_user)), sandbox(sandbox_for(terms, its_id)) {
  for (const auto& credential : profile->credentials) {
    const Loan& loan = loans.emplace_back(loan_for(*credential, *this));
    if (!loan.key.name.empty()) needs.insert(loan.key);
    for (const SecretRef& secret : loan.secrets) {
      const bool mints = credential->recipe && credential->recipe->mints();
      (mints && secret != loan.certificate ? withheld : needs).insert(place_of(secret, *profile));
    }
  }
  for (const config::Canary& canary : profile->canaries) {
    if (!canary.value) needs.insert(canary.secret);
  }
  std::erase_if(withheld, [this](const SecretRef& secret) { return needs.contains(secret); });
  needs.insert(withheld.begin(), withheld.end());
}

std::string_view Plan::user_for(const Terms& terms, std::string_view user) {
  return terms.profile->has_personal_secrets ? user : std::string_view();
}

std::string_view Plan::sandbox_for(const Terms& terms, std::string_view id) {
  return terms.profile->has_tokens_for_each_sandbox ? id : std::string_view();
}

bool Plan::needs_any(const std::set<SecretRef>& secrets) const {
  return std::ranges::any_of(needs, [&](const SecretRef& need) { return secrets.contains(need); });
}

}  // namespace exeat::gateway
