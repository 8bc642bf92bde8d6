#include "gateway/identity/issuer_keys.h"

#include <utility>

#include "base/errands.h"
#include "base/file.h"
#include "base/json.h"

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;

// Anybody can make up a key id, so this is all that keeps us from flooding an issuer.
constexpr Duration kTimeBetweenFetches = 1s;
// For so long past their cache time, keys outlast an issuer that is down.
constexpr Duration kLongestOutage = 1h;
constexpr size_t kMaxWaiting = 4096;
constexpr size_t kMaxFileBytes = size_t{1} << 20U;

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

IssuerKeys::Keys fetch(const config::Issuer& issuer, vault::Minting& minting) {
  if (!issuer.jwks_file.empty()) {
    return KeySet::parse(EXEAT_TRY(read_file(issuer.jwks_file, kMaxFileBytes)));
  }
  const Url url = issuer.jwks_url ? *issuer.jwks_url : EXEAT_TRY(discover(issuer, minting));
  return KeySet::parse(json::serialize(EXEAT_TRY(get(issuer, url, minting))));
}

}  // namespace

IssuerKeys::Keys IssuerKeys::Entry::at(Instant now) const {
  if (keys && now < fresh_until + kLongestOutage) return keys;
  return failure.value_or(Error{"the gateway is too busy, or is shutting down"});
}

std::optional<IssuerKeys::Keys> IssuerKeys::find(const config::Issuer& issuer,
                                                 std::string_view key_id,
                                                 std::function<void(const Keys&)> later) {
  const std::string place = fmt::format("{}\n{}\n{}", issuer.issuer, issuer.jwks_file,
                                        issuer.jwks_url ? issuer.jwks_url->to_string() : "");
  const Instant now = Instant::clock::now();
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[place];
  const bool is_known = entry.at(now) && entry.keys->has(key_id);
  if (is_known && now < entry.fresh_until) return entry.keys;
  if (!entry.is_fetching) entry.is_fetching = start_fetch(issuer, entry);
  // An issuer that is down is asked again, but holds nobody up whose key we have.
  if (!entry.is_fetching || (is_known && entry.failure) || entry.waiting.size() == kMaxWaiting) {
    return entry.at(now);
  }
  entry.waiting.push_back(std::move(later));
  return std::nullopt;
}

bool IssuerKeys::start_fetch(const config::Issuer& issuer, Entry& entry) {
  const auto pause = std::chrono::ceil<Duration>(entry.next_fetch - Instant::clock::now());
  return broker_.run(
      "issuer:" + issuer.name, {}, [this, issuer, &entry, pause](vault::Minting& minting) {
        pause_for(pause, minting.stopping());
        const Keys keys = fetch(issuer, minting);
        settle(entry, issuer.jwks_cache, keys ? keys : broker_.clean(keys.error(), minting));
      });
}

void IssuerKeys::settle(Entry& entry, Duration cache, const Keys& fetched) {
  const Instant now = Instant::clock::now();
  std::unique_lock lock(mutex_);
  entry.is_fetching = false;
  entry.next_fetch = now + kTimeBetweenFetches;
  if (fetched) {
    entry.keys = *fetched;
    entry.fresh_until = now + cache;
    entry.failure.reset();
  } else {
    entry.failure = fetched.error();
  }
  const Keys keys = entry.at(now);
  const auto waiting = std::exchange(entry.waiting, {});
  lock.unlock();
  for (const auto& later : waiting) later(keys);
}

}  // namespace exeat::gateway
