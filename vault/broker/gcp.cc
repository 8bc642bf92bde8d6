// Google's token endpoint, metadata server and IAM Credentials API.
#include <fmt/ranges.h>

#include "base/ascii.h"
#include "base/encoding.h"
#include "vault/broker/jwt.h"
#include "vault/broker/providers.h"

namespace exeat::vault {
namespace {

using Scopes = std::vector<std::string>;

constexpr std::string_view kAccounts = "projects/-/serviceAccounts/";

Result<Token> by_key(const SecretRef& ref, const Scopes& scopes, Minting& minting) {
  const json::value file = parse_secret_json(without_bom(EXEAT_TRY(minting.secret(ref))));
  const std::string_view named = view_at(file, "token_uri");
  const std::optional<Url> url =
      Url::parse(named.empty() ? "https://oauth2.googleapis.com/token" : named);
  const std::string_view account = view_at(file, "client_email");
  if (account.empty() || !url || url->scheme != Scheme::kHttps) {
    return fail(
        "the secret {} is not a service account's key. An operator can store the whole JSON file "
        "with {}",
        ref.name, set_command(ref));
  }
  const WallTime now = wall_now();
  const json::object claims{{"iss", account},
                            {"scope", fmt::format("{}", fmt::join(scopes, " "))},
                            {"aud", url->to_string()},
                            {"iat", epoch_seconds(now)},
                            {"exp", epoch_seconds(now + std::chrono::hours(1))}};
  Secret assertion =
      EXEAT_TRY(sign_jwt(view_at(file, "private_key"), view_at(file, "private_key_id"), claims));
  Form form;
  form.add("grant_type", kJwtBearerGrant);
  form.add("assertion", minting.keep(std::move(assertion)));
  return access_token_in(*url, EXEAT_TRY(minting.call_for_json(form_post(*url, form))));
}

Result<Token> by_metadata(const Scopes& scopes, Minting& minting) {
  const Url url = *Url::parse(
      "http://metadata.google.internal/computeMetadata/v1/instance/service-accounts/default/token"
      "?scopes=" +
      percent_encode(fmt::format("{}", fmt::join(scopes, ","))));
  Call call{.url = url, .asks_metadata = true};
  call.fields.add("Metadata-Flavor", "Google");
  return access_token_in(url, EXEAT_TRY(minting.call_for_json(std::move(call))));
}

Result<Token> impersonate(const Gcp& gcp, Token own, Minting& minting) {
  json::object wish{{"lifetime", fmt::format("{}s", gcp.lifetime / std::chrono::seconds(1))}};
  wish["scope"] = to_json(gcp.scopes);
  json::array delegates;
  for (const std::string& each : gcp.delegates) {
    delegates.emplace_back(std::string(kAccounts) + each);
  }
  if (!delegates.empty()) wish["delegates"] = std::move(delegates);
  const Url url =
      gcp.iam_url.below(fmt::format("/v1/{}{}:generateAccessToken", kAccounts, gcp.impersonate));
  Call call = json_post(url, wish);
  add_bearer(call, minting.keep(std::move(own.value)));
  const json::value answer = EXEAT_TRY(minting.call_for_json(std::move(call)));
  return Token{.value = Secret(view_at(answer, "accessToken")),
               .expires = parse_time(view_at(answer, "expireTime")),
               .cache = gcp.lifetime};
}

}  // namespace

Result<Token> mint_gcp(const Recipe& recipe, const std::string& user, Minting& minting) {
  const auto& gcp = std::get<Gcp>(recipe.provider);
  const Scopes own_scopes = gcp.impersonate.empty()
                                ? gcp.scopes
                                : Scopes{"https://www.googleapis.com/auth/cloud-platform"};
  Token own =
      EXEAT_TRY(gcp.uses_metadata ? by_metadata(own_scopes, minting)
                                  : by_key(recipe.inputs(user).front(), own_scopes, minting));
  if (gcp.impersonate.empty()) return own;
  return impersonate(gcp, std::move(own), minting);
}

}  // namespace exeat::vault
