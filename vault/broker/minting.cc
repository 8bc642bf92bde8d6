#include "vault/broker/minting.h"

#include <algorithm>
#include <ctime>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::vault {
namespace {

constexpr uint64_t kLongestRetryAfterSeconds = 3600;

// In seconds since 1970; 0 unless it is an HTTP date.
uint64_t http_time(const std::string& text) {
  std::tm parts{};
  if (strptime(text.c_str(), "%a, %d %b %Y %T GMT", &parts) == nullptr) return 0;
  return std::max<time_t>(timegm(&parts), 0);
}

std::string joined(std::string_view code, std::string_view words) {
  return fmt::format("{}{}{}", code, code.empty() || words.empty() ? "" : ": ", words);
}

std::string reason_in(const json::value& body) {
  const json::value* const error = member(body, "error");
  if (error != nullptr && error->is_object()) {
    return joined(view_at(*error, "status"), view_at(*error, "message"));
  }
  if (error != nullptr) return joined(view_at(body, "error"), view_at(body, "error_description"));
  const std::vector<std::string> errors = texts_at(body, "errors");
  return joined(view_at(body, "message"), errors.empty() ? "" : trim(errors.front()));
}

Call post(const Url& url, std::string_view type, Secret body) {
  Call call{.method = "POST", .url = url, .body = std::move(body)};
  call.fields.add("Content-Type", type);
  return call;
}

}  // namespace

Duration retry_after_in(const Fields& fields) {
  const auto number = [&](std::string_view name) { return parse_decimal(fields.joined(name)); };
  const uint64_t now = wall_now().time_since_epoch() / std::chrono::seconds(1);
  uint64_t until = http_time(fields.joined("retry-after"));
  if (until == 0 && number("x-ratelimit-remaining") == 0U) {
    until = number("x-ratelimit-reset").value_or(0);
  }
  const uint64_t seconds = number("retry-after").value_or(std::max(until, now) - now);
  return std::chrono::seconds(std::min(seconds, kLongestRetryAfterSeconds));
}

Minting::Minting(Supplier& supplier, Courier& courier, std::string sandbox,
                 std::stop_token stopping)
    : supplier_(supplier),
      courier_(courier),
      sandbox_(std::move(sandbox)),
      stopping_(std::move(stopping)) {}

Result<std::string_view> Minting::secret(const SecretRef& ref) {
  const SecretVersion* const found = EXEAT_TRY(secret_if_set(ref));
  if (found == nullptr) return not_set(ref);
  return found->value.reveal();
}

Result<const SecretVersion*> Minting::secret_if_set(const SecretRef& ref) {
  inputs_.push_back(ref);
  std::optional<SecretVersion> found = EXEAT_TRY(supplier_.look_up(ref, sandbox_));
  if (!found) return nullptr;
  const bool is_fetched = found->recipe != 0;
  if (!is_fetched && found->expires && *found->expires <= wall_now()) {
    return has_expired(ref, *found->expires);
  }
  return &secrets_.emplace_back(std::move(*found));
}

std::string_view Minting::keep(Secret secret) {
  return secrets_.emplace_back(SecretVersion{.value = std::move(secret)}).value.reveal();
}

Result<CallAnswer> Minting::call(const Call& call) {
  if (stopping_.stop_requested()) return fail("the gateway is shutting down");
  CallAnswer answer = EXEAT_TRY(courier_.call(call));
  retry_after_ = retry_after_in(answer.fields);
  return answer;
}

Result<json::value> Minting::call_for_json(Call call) {
  if (!call.fields.find("accept")) call.fields.add("Accept", "application/json");
  const CallAnswer answer = EXEAT_TRY(this->call(call));
  json::value body = parse_secret_json(answer.body.reveal());
  if (!answer.is_success()) return refusal(call.url, answer.status, body);
  if (!body.is_object()) return answered(call.url, answer.status, "not a JSON object");
  return body;
}

Call form_post(const Url& url, const Form& form) {
  return post(url, "application/x-www-form-urlencoded", form.text());
}

Call json_post(const Url& url, const json::value& body) {
  return post(url, "application/json", Secret(json::serialize(body)));
}

void add_bearer(Call& call, std::string_view token) {
  call.secret_fields.emplace_back("Authorization", Secret::join({"Bearer ", token}));
}

Error refusal(const Url& url, uint16_t status, const json::value& body) {
  return answered(url, status, reason_in(body));
}

Error answered(const Url& url, uint16_t status, std::string_view reason) {
  return Error{joined(fmt::format("{} answered {}", url.authority.host.text(), status), reason)};
}

std::string user_of(const SecretRef& ref) {
  const std::string prefix = user_owner("");
  return ref.owner.starts_with(prefix) ? ref.owner.substr(prefix.size()) : "";
}

std::string set_command(const SecretRef& ref) {
  const std::string user = user_of(ref);
  return fmt::format("`exeat secret set {}{}`", ref.name,
                     user.empty() ? "" : " --user " + shell_word(user));
}

Error not_set(const SecretRef& ref) {
  return fail("the secret {} is not in the vault. An operator can add it with {}", ref.name,
              set_command(ref));
}

Error has_expired(const SecretRef& ref, WallTime time) {
  return fail("the secret {} expired at {}. An operator can replace it with {}", ref.name,
              format_time(time), set_command(ref));
}

}  // namespace exeat::vault
