#include "gateway/identity/issuer_keys.h"

#include <utility>

namespace exeat::gateway {
namespace {

using namespace std::chrono_literals;

// For so long past their cache time, keys outlast an issuer that is down.
constexpr Duration kLongestOutage = 1h;
constexpr size_t kMaxWaiting = 4096;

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
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[place];
  const bool is_known = entry.at(now) && entry.keys->has(key_id);
  if (is_known && now < entry.fresh_until) return entry.keys;
  const bool is_first = !std::exchange(entry.is_fetching, true);
  std::optional<Keys> at_once;
  // An issuer that is down is asked again, but holds nobody up whose key we have.
  if ((is_known && entry.failure) || entry.waiting.size() == kMaxWaiting) {
    at_once = entry.at(now);
  } else {
    entry.waiting.push_back(std::move(later));
  }
  lock.unlock();
  if (!is_first) return at_once;
  fetch_(issuer.issuer, [this, &entry, cache = issuer.jwks_cache](const Result<std::string>& text) {
    settle(entry, cache, text ? KeySet::parse(*text) : text.error());
  });
  return at_once;
}

void IssuerKeys::settle(Entry& entry, Duration cache, const Keys& fetched) {
  const Instant now = Instant::clock::now();
  std::unique_lock lock(mutex_);
  entry.is_fetching = false;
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
