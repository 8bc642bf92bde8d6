// RFC 6749, RFC 7523 and RFC 8693.
#include "base/encoding.h"
#include "base/random.h"
#include "base/text.h"
#include "vault/broker/jwt.h"
#include "vault/broker/providers.h"

namespace exeat::vault {
namespace {

using Flow = OAuth2::Flow;

constexpr std::chrono::minutes kAssertionLifetime{5};
// An answer that is given up on may hold the only refresh token that still works.
constexpr std::chrono::minutes kTimeForRefresh{2};

Form form_for(const OAuth2& oauth, std::string_view grant_type) {
  Form form;
  form.add("grant_type", grant_type);
  // A refresh keeps the scopes that the user agreed to, and may not ask for others.
  if (oauth.flow == Flow::kRefreshToken) return form;
  form.add("scope", oauth.scopes);
  for (const auto& [name, value] : oauth.parameters) form.add(name, value);
  return form;
}

Result<json::value> ask(const OAuth2& oauth, Form form, Minting& minting) {
  const std::string_view secret = EXEAT_TRY(shared_client_secret(oauth, minting));
  Call call = as_client(oauth, oauth.token_url, std::move(form), secret, minting);
  if (oauth.flow == Flow::kRefreshToken) call.patience = kTimeForRefresh;
  return minting.call_for_json(std::move(call));
}

Result<Token> by_client_credentials(const OAuth2& oauth, const SecretRef& ref, Minting& minting) {
  const std::string_view secret = EXEAT_TRY(minting.secret(ref));
  const json::value answer = EXEAT_TRY(minting.call_for_json(
      as_client(oauth, oauth.token_url, form_for(oauth, "client_credentials"), secret, minting)));
  return access_token_in(oauth.token_url, answer);
}

std::string how_to_sign_in(const Recipe& recipe, const OAuth2& oauth, const SecretRef& ref) {
  if (!oauth.authorize_url && !oauth.device_url) return set_command(ref);
  return fmt::format("`exeat login {}{}`", recipe.name,
                     recipe.is_personal ? " --user " + shell_word(user_of(ref)) : "");
}

Result<Token> by_refresh_token(const Recipe& recipe, const OAuth2& oauth, const SecretRef& ref,
                               Minting& minting, RotatingSecrets& rotating) {
  RotatingSecrets::Turn turn(rotating, ref);
  EXEAT_TRY(turn.begin(minting.stopping()));
  const SecretVersion* const refresh = EXEAT_TRY(minting.secret_if_set(ref));
  if (refresh == nullptr) {
    const auto* const access = EXEAT_TRY(minting.secret_if_set({oauth.access_secret, ref.owner}));
    if (access != nullptr) {
      return Token{.value = Secret(access->value.reveal()), .is_minted = false};
    }
    return fail("nobody has signed in. An operator can do so with {}",
                how_to_sign_in(recipe, oauth, ref));
  }
  if (std::optional<Token> theirs = EXEAT_TRY(turn.token_of_another(recipe, refresh->version))) {
    EXEAT_TRY(shared_client_secret(oauth, minting));  // So that a change to it retires the token.
    return std::move(*theirs);
  }
  Form form = form_for(oauth, "refresh_token");
  form.add("refresh_token", refresh->value.reveal());
  const Result<json::value> answer = ask(oauth, std::move(form), minting);
  if (!answer) {
    const std::string& reason = answer.error().message;
    if (reason.find("invalid_grant") == std::string::npos) return answer.error();
    return fail("{}. An operator can sign in again with {}", reason,
                how_to_sign_in(recipe, oauth, ref));
  }
  // Before all else: the server may have retired the old one already.
  const std::string_view next = view_at(*answer, "refresh_token");
  std::optional<uint32_t> version = refresh->version;
  if (!next.empty() && next != refresh->value.reveal()) {
    version = EXEAT_TRY(turn.replace(*refresh, minting.keep(Secret(next))));
  }
  Token token = EXEAT_TRY(access_token_in(oauth.token_url, *answer));
  if (!token.expires) token.cache = oauth.lifetime;
  if (version) EXEAT_TRY(turn.share(recipe, *version, token));
  return token;
}

Result<Token> by_jwt_bearer(const OAuth2& oauth, const SecretRef& ref, Minting& minting) {
  const WallTime now = wall_now();
  json::object claims{
      {"iss", oauth.client_id}, {"sub", oauth.client_id}, {"aud", oauth.token_url.to_string()}};
  for (const auto& [name, value] : oauth.claims) claims[name] = value;
  claims["iat"] = epoch_seconds(now);
  claims["exp"] = epoch_seconds(now + kAssertionLifetime);
  claims["jti"] = new_id(now);
  const std::string_view key = EXEAT_TRY(minting.secret(ref));
  Form form = form_for(oauth, kJwtBearerGrant);
  form.add("assertion", minting.keep(EXEAT_TRY(sign_jwt(key, oauth.key_id, claims))));
  return access_token_in(oauth.token_url, EXEAT_TRY(ask(oauth, std::move(form), minting)));
}

Result<Token> by_token_exchange(const OAuth2& oauth, const SecretRef& ref, Minting& minting) {
  Form form = form_for(oauth, "urn:ietf:params:oauth:grant-type:token-exchange");
  form.add("subject_token", EXEAT_TRY(minting.secret(ref)));
  form.add("subject_token_type", oauth.subject_token_type);
  return access_token_in(oauth.token_url, EXEAT_TRY(ask(oauth, std::move(form), minting)));
}

}  // namespace

Call as_client(const OAuth2& oauth, const Url& url, Form form, std::string_view secret,
               Minting& minting) {
  if (secret.empty() || oauth.sends_secret_in_body) {
    form.add("client_id", oauth.client_id);
    form.add("client_secret", secret);
    return form_post(url, form);
  }
  // RFC 6749, section 2.3.1: both halves are encoded as in a form.
  const Secret password = Secret::take(percent_encode(secret));
  const std::string_view pair = minting.keep(
      to_base64(Secret::join({percent_encode(oauth.client_id), ":", password.reveal()})));
  Call call = form_post(url, form);
  call.secret_fields.emplace_back("Authorization", Secret::join({"Basic ", pair}));
  return call;
}

Result<std::string_view> shared_client_secret(const OAuth2& oauth, Minting& minting) {
  const SecretVersion* const found = EXEAT_TRY(minting.secret_if_set({oauth.client_secret}));
  return found != nullptr ? found->value.reveal() : "";
}

Result<Token> access_token_in(const Url& url, const json::value& answer) {
  Token token{.value = Secret(view_at(answer, "access_token"))};
  if (token.value.empty()) {
    // GitHub and Slack report errors with a 200.
    if (member(answer, "error") != nullptr) return refusal(url, 200, answer);
    return answered(url, 200, "there is no access_token");
  }
  // Some servers write 0 for a token that does not expire.
  if (const int64_t seconds = seconds_at(answer, "expires_in").value_or(0); seconds != 0) {
    token.expires = wall_now() + std::chrono::seconds(seconds);
  }
  return token;
}

Result<Token> mint_oauth2(const Recipe& recipe, const std::string& user, Minting& minting,
                          RotatingSecrets& rotating) {
  const auto& oauth = std::get<OAuth2>(recipe.provider);
  const SecretRef ref = recipe.inputs(user).front();
  const auto mint = [&]() -> Result<Token> {
    switch (oauth.flow) {
      case Flow::kRefreshToken: return by_refresh_token(recipe, oauth, ref, minting, rotating);
      case Flow::kJwtBearer: return by_jwt_bearer(oauth, ref, minting);
      case Flow::kTokenExchange: return by_token_exchange(oauth, ref, minting);
      case Flow::kClientCredentials: break;
    }
    return by_client_credentials(oauth, ref, minting);
  };
  Token token = EXEAT_TRY(mint());
  if (token.is_minted && !token.expires) token.cache = oauth.lifetime;
  return token;
}

}  // namespace exeat::vault
