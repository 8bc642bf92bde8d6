#include "gateway/identity/jwt.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "gateway/identity/names.h"
#include "gateway/identity/sandbox.h"

namespace exeat::gateway {
namespace {

constexpr size_t kMaxTokenBytes = size_t{16} << 10U;
constexpr size_t kMaxSubjectBytes = 1024;
// For an issuer whose clock is ahead. No token is taken after its end.
constexpr std::chrono::seconds kClockSkew{60};

std::string decoded(std::string_view part) {
  std::string text(part);
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  return from_base64(text).value_or("");
}

const json::value* claim_at(const json::value& claims, std::string_view name) {
  if (!name.starts_with('/')) return member(claims, name);
  json::error_code error;
  return claims.find_pointer(name, error);
}

// Empty unless it is a text, a whole number or a flag.
std::string text_of(const json::value* claim) {
  if (claim == nullptr) return {};
  if (claim->is_string()) return std::string(claim->get_string());
  return claim->is_int64() || claim->is_uint64() || claim->is_bool() ? json::serialize(*claim) : "";
}

// Whether the claim, or a member of it, is one of `values`.
bool has_any(const json::value* claim, const std::vector<std::string>& values) {
  const auto is_wanted = [&](const json::value& each) {
    return std::ranges::count(values, text_of(&each)) > 0;
  };
  if (claim == nullptr) return false;
  return claim->is_array() ? std::ranges::any_of(claim->get_array(), is_wanted) : is_wanted(*claim);
}

std::optional<WallTime> time_at(const json::value& claims, std::string_view name) {
  constexpr double kLatest = 1e11;
  const json::value* const claim = member(claims, name);
  if (claim == nullptr || !claim->is_number()) return std::nullopt;
  const double seconds = std::clamp(claim->to_number<double>(), 0.0, kLatest);
  return WallTime(std::chrono::seconds(static_cast<int64_t>(seconds)));
}

Result<WallTime> check_times(const json::value& claims, WallTime now) {
  const std::optional<WallTime> expires = time_at(claims, "exp");
  if (!expires) return fail("it has no exp claim");
  if (*expires <= now) return fail("it expired at {}", format_time(*expires));
  if (member(claims, "nbf") == nullptr) return *expires;
  const std::optional<WallTime> starts = time_at(claims, "nbf");
  if (!starts || *starts > now + kClockSkew) return fail("it is not valid yet (nbf)");
  return *expires;
}

// One that is there but unreadable must not pass for one that was left out.
Result<std::string> optional_claim(const json::value& claims, const std::string& name) {
  const json::value* const claim = name.empty() ? nullptr : claim_at(claims, name);
  if (claim == nullptr || claim->is_null() || claim->is_string()) return text_of(claim);
  std::string text = text_of(claim);
  if (text.empty()) return fail("its claim {} is not a text", name);
  return text;
}

Result<Claims> map_claims(const json::value& payload, const config::Issuer& issuer) {
  const std::string subject = text_of(claim_at(payload, issuer.sandbox_claim));
  if (subject.empty() || subject.size() > kMaxSubjectBytes || printable(subject) != subject) {
    return fail("its claim {} is not 1 to {} bytes of printable text", issuer.sandbox_claim,
                kMaxSubjectBytes);
  }
  Claims claims{.key = claim_key(issuer.issuer, subject)};
  claims.user = EXEAT_TRY(optional_claim(payload, issuer.user_claim));
  if (!check_user_name(claims.user)) {
    return fail("its claim {} cannot name a user", issuer.user_claim);
  }
  claims.profile_claim = EXEAT_TRY(optional_claim(payload, issuer.profile_claim));
  if (!issuer.profiles.contains(claims.profile_claim)) {
    return fail("its claim {} chooses none of the issuer's `profiles`", issuer.profile_claim);
  }
  for (const auto& [label, name] : issuer.label_claims) {
    std::string value = text_of(claim_at(payload, name));
    if (!value.empty()) claims.labels[label] = std::move(value);
  }
  EXEAT_TRY(check_labels(claims.labels));
  return claims;
}

}  // namespace

bool looks_like_jwt(std::string_view token) { return std::ranges::count(token, '.') == 2; }

Result<Jwt> Jwt::parse(std::string_view token, std::shared_ptr<const config::Snapshot> config) {
  if (token.size() > kMaxTokenBytes) return fail("it is over the limit of 16 KiB");
  Jwt jwt;
  jwt.token_ = token;
  const auto is_allowed = [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; };
  const Result<json::value> header = parse_json(decoded(take_until(token, '.')));
  jwt.payload_ = decoded(take_until(token, '.'));
  const Result<json::value> payload = parse_json(jwt.payload_);
  if (!header || !payload || !std::ranges::all_of(jwt.token_, is_allowed)) {
    return fail("it is malformed");
  }
  if (member(*header, "crit") != nullptr) return fail("it has critical extensions");
  jwt.issuer_ = config->issuer(view_at(*payload, "iss"));
  if (jwt.issuer_ == nullptr) return fail("its issuer is not among the config's `issuers`");
  jwt.algorithm_ = text_at(*header, "alg");
  if (std::ranges::count(jwt.issuer_->algorithms, jwt.algorithm_) == 0) {
    return fail("its algorithm is not among the issuer's `algorithms`");
  }
  jwt.key_id_ = text_at(*header, "kid");
  jwt.config_ = std::move(config);
  return jwt;
}

Result<Claims> Jwt::verify(const KeySet& keys, WallTime now) const {
  if (!keys.has_signed(token_, algorithm_, key_id_)) {
    return fail("no key of its issuer has signed it");
  }
  const json::value payload = EXEAT_TRY(parse_json(payload_));
  const WallTime expires = EXEAT_TRY(check_times(payload, now));
  if (!has_any(member(payload, "aud"), issuer_->audiences)) {
    return fail("it is meant for another audience");
  }
  for (const auto& [name, values] : issuer_->required) {
    if (!has_any(claim_at(payload, name), values)) {
      return fail("its claim {} is not as the issuer's `require` says", name);
    }
  }
  Claims claims = EXEAT_TRY(map_claims(payload, *issuer_));
  claims.expires = expires;
  return claims;
}

}  // namespace exeat::gateway
