#include "gateway/exchange/stand_in.h"

#include <algorithm>
#include <optional>

#include "base/ascii.h"
#include "base/json.h"
#include "config/names.h"
#include "gateway/exchange/denial_answer.h"
#include "vault/broker/recipe.h"

namespace exeat::gateway {
namespace {

// Any time will do, since a placeholder never expires.
constexpr int kTokenSeconds = 3600;

std::string token_answer(const policy::Credential& credential) {
  return json::serialize(
      json::object{{"access_token", credential.placeholder},
                   {"token_type", "Bearer"},
                   {"expires_in", kTokenSeconds},
                   {"issued_token_type", "urn:ietf:params:oauth:token-type:access_token"}});
}

const vault::Gcp* gcp_of(const policy::Credential& credential) {
  return credential.recipe ? std::get_if<vault::Gcp>(&credential.recipe->provider) : nullptr;
}

bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<std::string> account_entry(std::string_view path,
                                         const policy::Credential& credential) {
  const vault::Gcp& gcp = *gcp_of(credential);
  std::string email = gcp.impersonate.empty() ? "default" : gcp.impersonate;
  if (take_until(path, '/').empty()) return "default/\n";
  if (path == "token") return token_answer(credential);
  if (path == "email") return email;
  if (!path.empty()) return std::nullopt;
  return json::serialize(json::object{
      {"aliases", to_json({"default"})}, {"email", email}, {"scopes", to_json(gcp.scopes)}});
}

std::optional<std::string> metadata_at(std::string_view path,
                                       const policy::Credential& credential) {
  if (!consume(path, "/computeMetadata/v1/")) {
    return path == "/" ? std::optional<std::string>("computeMetadata/\n") : std::nullopt;
  }
  if (consume(path, "instance/service-accounts/")) return account_entry(path, credential);
  if (path == "instance" || path == "instance/") return "service-accounts/\n";
  const auto project = credential.variables.find(std::string(config::kProjectVariable));
  if (path == "project/project-id" && project != credential.variables.end()) return project->second;
  return std::nullopt;
}

}  // namespace

void send_placeholder_token(ClientStream& client, const RequestHead& request,
                            const policy::Credential& credential) {
  send_document(client, request, {.status = 200}, "application/json", token_answer(credential));
}

bool send_google_metadata(ClientStream& client, const RequestHead& request,
                          const config::Profile& profile) {
  const auto found = std::ranges::find_if(
      profile.credentials, [](const auto& credential) { return gcp_of(*credential) != nullptr; });
  if (found == profile.credentials.end() || !request.fields.lists("metadata-flavor", "Google")) {
    return false;
  }
  const std::optional<std::string> text = metadata_at(request.path(), **found);
  ResponseHead head{.status = text ? uint16_t{200} : uint16_t{404}};
  head.fields.add("Metadata-Flavor", "Google");
  const bool is_json = text && text->starts_with('{');
  send_document(client, request, std::move(head), is_json ? "application/json" : "text/plain",
                text.value_or("exeat stands in only for the project and the access token\n"));
  return true;
}

}  // namespace exeat::gateway
