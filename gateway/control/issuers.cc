#include "gateway/control/issuers.h"

#include "base/errands.h"
#include "base/file.h"
#include "base/json.h"
#include "gateway/identity/jwt.h"

namespace exeat::gateway {
namespace {

// Anybody can make up a key id, so this is all that keeps us from flooding an issuer.
constexpr std::chrono::seconds kTimeBetweenFetches{1};
constexpr size_t kMaxKeySetBytes = size_t{1} << 20U;

Result<json::value> get(const config::Issuer& issuer, const Url& url, vault::Minting& minting) {
  Call call{.url = url};
  // Kubernetes takes only the second type.
  call.fields.add("Accept", "application/json, application/jwk-set+json");
  // Discovery can name any host, and the secret is for those that the config names.
  const std::optional<Url> own = issuer.jwks_url ? issuer.jwks_url : Url::parse(issuer.issuer);
  if (!issuer.jwks_secret.empty() && own->authority == url.authority) {
    vault::add_bearer(call, EXEAT_TRY(minting.secret({issuer.jwks_secret})));
  }
  return minting.call_for_json(std::move(call));
}

Result<Url> discover(const config::Issuer& issuer, vault::Minting& minting) {
  const Url url = Url::parse(issuer.issuer)->below("/.well-known/openid-configuration");
  const json::value about = EXEAT_TRY(get(issuer, url, minting));
  if (view_at(about, "issuer") != issuer.issuer) return fail("discovery names another issuer");
  const std::optional<Url> keys = Url::parse(view_at(about, "jwks_uri"));
  if (!keys || keys->scheme != Scheme::kHttps) return fail("discovery gives no https:// jwks_uri");
  return *keys;
}

Result<std::string> key_set_of(const config::Issuer& issuer, vault::Minting& minting) {
  if (!issuer.jwks_file.empty()) return read_file(issuer.jwks_file, kMaxKeySetBytes);
  const Url url = issuer.jwks_url ? *issuer.jwks_url : EXEAT_TRY(discover(issuer, minting));
  return json::serialize(EXEAT_TRY(get(issuer, url, minting)));
}

}  // namespace

void Issuers::fetch(const config::Issuer& issuer, const KeyHolder::Reply<std::string>& reply) {
  std::unique_lock lock(mutex_);
  const Instant now = Instant::clock::now();
  Instant& next = known_[issuer.issuer].next_fetch;
  const auto pause = std::chrono::ceil<Duration>(std::max(next, now) - now);
  next = now + pause + kTimeBetweenFetches;
  lock.unlock();
  const auto errand = [this, issuer, pause, reply](vault::Minting& minting) {
    pause_for(pause, minting.stopping());
    const Result<std::string> text = fetch_now(issuer, minting);
    reply(text ? text : broker_.clean(text.error(), minting));
  };
  if (!broker_.run("issuer:" + issuer.name, {}, errand)) {
    reply(fail("the gateway is too busy, or is shutting down"));
  }
}

Result<std::string> Issuers::fetch_now(const config::Issuer& issuer, vault::Minting& minting) {
  std::string text = EXEAT_TRY(key_set_of(issuer, minting));
  std::shared_ptr<const KeySet> keys = EXEAT_TRY(KeySet::parse(text));
  const std::scoped_lock lock(mutex_);
  known_[issuer.issuer].keys = std::move(keys);
  return text;
}

Result<Claims> Issuers::verify(std::string_view token,
                               std::shared_ptr<const config::Snapshot> config) {
  const Jwt jwt = EXEAT_TRY(Jwt::parse(token, std::move(config)));
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const KeySet> keys = known_[jwt.issuer().issuer].keys;
  lock.unlock();
  if (!keys) return fail("its issuer's keys have not been fetched");
  return jwt.verify(*keys, wall_now());
}

}  // namespace exeat::gateway
