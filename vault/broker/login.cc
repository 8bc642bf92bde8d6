#include "vault/broker/login.h"

#include <algorithm>

#include "base/digest.h"
#include "base/encoding.h"
#include "base/errands.h"
#include "base/random.h"
#include "vault/broker/providers.h"

namespace exeat::vault {
namespace {

using std::chrono::seconds;

constexpr size_t kRandomBytes = 32;
// RFC 8628: the interval if none is named, and what slow_down adds.
constexpr int64_t kUsualInterval = 5;
constexpr int64_t kLongestDeviceWait = 1800;

Result<SignedIn> signed_in(const Url& url, const json::value& answer) {
  Token access = EXEAT_TRY(access_token_in(url, answer));
  const std::string_view refresh = view_at(answer, "refresh_token");
  if (!refresh.empty()) return SignedIn{Secret(refresh), true};
  return SignedIn{std::move(access.value), false, access.expires};
}

void add_wishes(const OAuth2& oauth, Form& form) {
  form.add("scope", oauth.scopes);
  for (const auto& [name, value] : oauth.parameters) form.add(name, value);
}

Result<json::value> ask_for_device_code(const OAuth2& oauth, std::string_view secret,
                                        Minting& minting) {
  Form form;
  add_wishes(oauth, form);
  // Many servers look for it in the body here, even beside Basic.
  if (!secret.empty() && !oauth.sends_secret_in_body) form.add("client_id", oauth.client_id);
  json::value answer = EXEAT_TRY(
      minting.call_for_json(as_client(oauth, *oauth.device_url, std::move(form), secret, minting)));
  if (view_at(answer, "device_code").empty()) return refusal(*oauth.device_url, 200, answer);
  return answer;
}

std::string verification_url_in(const json::value& device) {
  // The last is Google's name.
  for (const char* const key :
       {"verification_uri_complete", "verification_uri", "verification_url"}) {
    if (std::string url = text_at(device, key); !url.empty()) return url;
  }
  return {};
}

}  // namespace

CodeLogin::CodeLogin(OAuth2 oauth, std::string redirect_url)
    : oauth_(std::move(oauth)),
      redirect_url_(std::move(redirect_url)),
      state_(to_base64url(random_bytes(kRandomBytes))),
      verifier_(Secret::take(to_base64url(random_bytes(kRandomBytes)))) {}

std::string CodeLogin::url() const {
  Form form;
  form.add("response_type", "code");
  form.add("client_id", oauth_.client_id);
  form.add("redirect_uri", redirect_url_);
  form.add("state", state_);
  form.add("code_challenge", to_base64url(sha256(verifier_.reveal()).view()));
  form.add("code_challenge_method", "S256");
  add_wishes(oauth_, form);
  const std::string start = oauth_.authorize_url->to_string();
  return fmt::format("{}{}{}", start, start.find('?') == std::string::npos ? '?' : '&',
                     form.text().reveal());
}

bool CodeLogin::is_answered_by(std::string_view query) const {
  return sha256(form_value(query, "state").value_or("")) == sha256(state_);
}

Result<SignedIn> CodeLogin::finish(std::string_view query, Minting& minting) const {
  const std::string_view code = minting.keep(Secret::take(form_value(query, "code").value_or("")));
  if (code.empty()) {
    const std::string words = form_value(query, "error_description").value_or("");
    return fail("the sign-in was refused: {}{}",
                form_value(query, "error").value_or("no code came"),
                words.empty() ? "" : ": " + words);
  }
  Form form;
  form.add("grant_type", "authorization_code");
  form.add("code", code);
  form.add("redirect_uri", redirect_url_);
  form.add("code_verifier", verifier_.reveal());
  const std::string_view secret = EXEAT_TRY(shared_client_secret(oauth_, minting));
  const json::value answer = EXEAT_TRY(
      minting.call_for_json(as_client(oauth_, oauth_.token_url, std::move(form), secret, minting)));
  return signed_in(oauth_.token_url, answer);
}

Result<SignedIn> log_in_by_device(
    const OAuth2& oauth, Minting& minting,
    const std::function<void(std::string url, std::string code)>& show,
    const std::function<bool()>& is_wanted) {
  const std::string_view secret = EXEAT_TRY(shared_client_secret(oauth, minting));
  const json::value device = EXEAT_TRY(ask_for_device_code(oauth, secret, minting));
  Form form;
  form.add("grant_type", "urn:ietf:params:oauth:grant-type:device_code");
  form.add("device_code", minting.keep(Secret(view_at(device, "device_code"))));
  Call poll = as_client(oauth, oauth.token_url, std::move(form), secret, minting);
  poll.fields.add("Accept", "application/json");
  show(verification_url_in(device), text_at(device, "user_code"));

  const auto time_at = [&](std::string_view key, int64_t usual) {
    return seconds(
        std::clamp<int64_t>(seconds_at(device, key).value_or(usual), 1, kLongestDeviceWait));
  };
  const Instant deadline = Instant::clock::now() + time_at("expires_in", kLongestDeviceWait);
  seconds interval = time_at("interval", kUsualInterval);
  while (pause_for(interval, minting.stopping()) && is_wanted() &&
         Instant::clock::now() < deadline) {
    const Result<CallAnswer> answer = minting.call(poll);
    if (!answer || answer->status >= 500) {
      interval *= 2;
      continue;
    }
    const json::value body = parse_secret_json(answer->body.reveal());
    const std::string_view error = view_at(body, "error");
    if (error == "slow_down") interval += seconds(kUsualInterval);
    if (error == "slow_down" || error == "authorization_pending") continue;
    if (!answer->is_success()) return refusal(oauth.token_url, answer->status, body);
    return signed_in(oauth.token_url, body);
  }
  return fail("nobody signed in before the code expired; try again");
}

}  // namespace exeat::vault
