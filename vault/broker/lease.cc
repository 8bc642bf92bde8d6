#include "vault/broker/lease.h"

#include <algorithm>
#include <utility>

#include "vault/broker/token_memory.h"

namespace exeat::vault {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestMargin = 5s;
constexpr Duration kFirstBackoff = 250ms;
constexpr Duration kLongestBackoff = 10s;
// For each token that may still work.
constexpr Duration kTimeBetweenDoubts = 1min;
constexpr size_t kMostForerunners = 8;

WallTime usable_until(const Token& token, const Minting& minting, Duration margin, WallTime now) {
  WallTime until = WallTime::max();
  if (token.cache) until = now + *token.cache;
  if (token.expires) {
    until = std::min(until, *token.expires - std::min(margin, margin_of(*token.expires - now)));
  }
  // A minted token lasts beyond the cache time of a fetched secret, but beyond no expiry date.
  for (const SecretVersion& input : minting.secrets()) {
    const bool is_fetched = input.recipe != 0;
    if (input.expires && !(is_fetched && token.is_minted)) until = std::min(until, *input.expires);
  }
  return until;
}

bool has_any(const std::set<SecretRef>& secrets, const std::vector<SecretRef>& inputs) {
  return std::ranges::any_of(inputs,
                             [&](const SecretRef& input) { return secrets.contains(input); });
}

}  // namespace

bool Lease::is_usable(uint64_t recipe, WallTime now) const {
  return is_usable_ && held_->recipe == recipe && now < held_->expires;
}

const Error* Lease::failure_at(WallTime now) const {
  return failure_ && now < retry_at_ ? &*failure_ : nullptr;
}

bool Lease::add_waiter(Reply reply) {
  waiting_.push_back(std::move(reply));
  return waiting_.size() == 1;
}

bool Lease::take(Token token, uint64_t recipe, const Minting& minting, WallTime now) {
  const bool is_new = !held_ || held_->value.reveal() != token.value.reveal() ||
                      held_->session.reveal() != token.session.reveal();
  if (held_ && !is_minted_ && is_new) {
    forerunners_.push_front(std::move(held_->value));
    if (forerunners_.size() > kMostForerunners) forerunners_.pop_back();
  }
  std::erase_if(ends_, [now](WallTime end) { return end <= now; });
  if (token.is_minted && is_new && ends_.size() < kMostTokens) ends_.push_back(end_of(token, now));
  last_resort_until_ = usable_until(token, minting, kShortestMargin, now);
  const WallTime until = usable_until(token, minting, Duration::max(), now);
  held_ = {.version = minting.secrets().empty() ? 0 : minting.secrets().front().version,
           .value = std::move(token.value),
           .expires = until,
           .recipe = recipe,
           .key_id = std::move(token.key_id),
           .session = std::move(token.session)};
  is_minted_ = token.is_minted;
  is_usable_ = false;
  inputs_ = minting.inputs();
  return is_new;
}

std::vector<Lease::Reply> Lease::succeed() {
  is_usable_ = !has_any(std::exchange(changed_while_renewing_, {}), inputs_);
  if (!is_usable_) last_resort_until_ = {};
  failure_.reset();
  return std::exchange(waiting_, {});
}

std::vector<Lease::Reply> Lease::fail(Error error, Duration retry_after, WallTime now) {
  backoff_ = failure_ ? std::min(2 * backoff_, kLongestBackoff) : kFirstBackoff;
  retry_at_ = now + std::max(backoff_, retry_after);
  failure_ = std::move(error);
  changed_while_renewing_.clear();
  if (now < last_resort_until_) {
    is_usable_ = true;
    held_->expires = std::min(retry_at_, last_resort_until_);
  }
  return std::exchange(waiting_, {});
}

bool Lease::note_change(const std::set<SecretRef>& secrets) {
  if (is_being_renewed()) changed_while_renewing_.insert(secrets.begin(), secrets.end());
  forget_failure();
  if (!has_any(secrets, inputs_)) return false;
  is_usable_ = false;
  last_resort_until_ = {};
  return true;
}

bool Lease::doubt(WallTime now) {
  const auto live = std::ranges::count_if(ends_, [now](WallTime end) { return end > now; });
  if (!is_usable_ || now < next_doubt_ || failure_at(now) != nullptr || live >= kMostTokens / 2) {
    return false;
  }
  is_usable_ = false;
  next_doubt_ = now + kTimeBetweenDoubts * std::max<int64_t>(live, 1);
  return true;
}

SecretVersions Lease::lend() const {
  SecretVersions versions;
  if (held_) {
    versions.push_back({held_->version, Secret(held_->value.reveal()), held_->expires,
                        is_usable_ ? held_->recipe : 0, held_->key_id,
                        Secret(held_->session.reveal())});
  }
  for (const Secret& value : forerunners_) versions.push_back({.value = Secret(value.reveal())});
  return versions;
}

}  // namespace exeat::vault
