// A GitHub App's installation tokens.
#include "base/ascii.h"
#include "vault/broker/jwt.h"
#include "vault/broker/providers.h"

namespace exeat::vault {
namespace {

using namespace std::chrono_literals;

Call with_token(Call call, std::string_view token) {
  call.fields.add("Accept", "application/vnd.github+json");
  call.fields.add("X-GitHub-Api-Version", "2022-11-28");
  add_bearer(call, token);
  return call;
}

// GitHub takes none that lasts over ten minutes, and advises a minute for clocks that differ.
Result<Secret> app_token(const GithubApp& app, std::string_view key) {
  const WallTime now = wall_now();
  return sign_jwt(key, {},
                  {{"iss", app.app_id},
                   {"iat", epoch_seconds(now - 1min)},
                   {"exp", epoch_seconds(now + 8min)}});
}

Result<std::string> installation_of(const GithubApp& app, std::string_view jwt, Minting& minting) {
  if (!app.installation_id.empty()) return app.installation_id;
  const Url url = app.api_url.below(
      fmt::format("/repos/{}/{}/installation", app.owner, app.repositories.front()));
  const json::value found = EXEAT_TRY(minting.call_for_json(with_token({.url = url}, jwt)));
  if (const std::optional<int64_t> id = integer_at(found, "id")) return std::to_string(*id);
  return answered(url, 200, "there is no installation");
}

json::object narrowing(const GithubApp& app) {
  json::object wish;
  if (!app.repositories.empty()) wish["repositories"] = to_json(app.repositories);
  json::object permissions;
  for (const auto& [name, level] : app.permissions) permissions[name] = level;
  if (!permissions.empty()) wish["permissions"] = std::move(permissions);
  return wish;
}

}  // namespace

Result<Token> mint_github(const Recipe& recipe, const std::string& user, Minting& minting) {
  const auto& app = std::get<GithubApp>(recipe.provider);
  const std::string_view key = EXEAT_TRY(minting.secret(recipe.inputs(user).front()));
  const std::string_view jwt = minting.keep(EXEAT_TRY(app_token(app, key)));
  const std::string installation = EXEAT_TRY(installation_of(app, jwt, minting));
  const Url url =
      app.api_url.below(fmt::format("/app/installations/{}/access_tokens", installation));
  const json::value answer =
      EXEAT_TRY(minting.call_for_json(with_token(json_post(url, narrowing(app)), jwt)));
  return Token{.value = Secret(view_at(answer, "token")),
               .expires = parse_time(view_at(answer, "expires_at")),
               .cache = 1h,
               .revoke_url = app.api_url.below("/installation/token").to_string()};
}

Result<> revoke_github(const Url& url, std::string_view token, Minting& minting) {
  const CallAnswer answer = EXEAT_TRY(
      minting.call(with_token({.method = "DELETE", .url = url}, minting.keep(Secret(token)))));
  if (answer.is_success() || answer.status == 401) return {};
  return refusal(url, answer.status, parse_secret_json(answer.body.reveal()));
}

}  // namespace exeat::vault
