#include "vault/broker/recipe.h"

namespace exeat::vault {

bool Recipe::is_for_one_sandbox() const {
  const Aws* const aws = std::get_if<Aws>(&provider);
  return aws != nullptr ? !aws->role.empty() : std::holds_alternative<GithubApp>(provider);
}

bool Recipe::mints() const {
  const Aws* const aws = std::get_if<Aws>(&provider);
  return aws == nullptr || !aws->role.empty();
}

std::vector<SecretRef> Recipe::inputs(const std::string& user) const {
  const std::string owner = is_personal ? user_owner(user) : "";
  std::vector<SecretRef> secrets;
  if (!secret.empty()) secrets.push_back({secret, owner});
  if (const OAuth2* const oauth = std::get_if<OAuth2>(&provider)) {
    if (!oauth->access_secret.empty()) secrets.push_back({oauth->access_secret, owner});
    if (!oauth->client_secret.empty()) secrets.push_back({oauth->client_secret});
  }
  return secrets;
}

SecretRef Recipe::lease_for(const std::string& user, const std::string& sandbox) const {
  if (is_for_one_sandbox()) return {name, owner_of_tokens_for(sandbox)};
  return {name, std::string(kMintedOwner) + (is_personal ? user_owner(user) : "")};
}

const Source* Cookbook::source_of(const SecretRef& secret) const {
  const auto found = sources.find(secret.name);
  if (found == sources.end()) return nullptr;
  const Source& source = found->second;
  const bool fits =
      source.is_personal ? secret.owner.starts_with(user_owner("")) : secret.owner.empty();
  return fits ? &source : nullptr;
}

SecretRef fetched(const SecretRef& secret) {
  return {secret.name, std::string(kFetchedOwner) + secret.owner};
}

std::string owner_of_tokens_for(const std::string& sandbox) {
  return std::string(kMintedOwner) + "sandbox:" + sandbox;
}

bool is_lease(const SecretRef& ref) {
  return ref.owner.starts_with(kMintedOwner) || ref.owner.starts_with(kFetchedOwner);
}

}  // namespace exeat::vault
