#include "vault/broker/broker.h"

#include <future>

#include "base/diagnostics.h"
#include "base/text.h"
#include "vault/broker/providers.h"
#include "vault/broker/token_memory.h"

namespace exeat::vault {
namespace {

// For each credential or source.
constexpr size_t kMostAtOnce = 16;
constexpr size_t kMaxTokenBytes = size_t{16} * 1024;
constexpr size_t kMaxReasonBytes = 600;

// 0 for the vault.
uint64_t place_of(const SecretRef& secret, const Cookbook& book) {
  const Source* const source = book.source_of(secret);
  return source != nullptr ? source->fingerprint : 0;
}

Result<> check_minted(const Token& token) {
  for (const std::string_view part :
       {token.value.reveal(), token.session.reveal(), std::string_view(token.key_id)}) {
    if (!is_field_value(part) || part.size() > kMaxTokenBytes) {
      return fail("the provider's token is over 16 KiB, or no header can hold it");
    }
  }
  if (token.value.empty()) return fail("the provider's answer has no token");
  return {};
}

}  // namespace

Broker::Broker(Vault& vault, Courier& courier, Surroundings surroundings)
    : vault_(vault),
      courier_(courier),
      surroundings_(std::move(surroundings)),
      rotating_(
          vault,
          [this](const SecretRef& secret, uint32_t version) {
            surroundings_.announce(secret);
            record_or_report({.action = "rotated",
                              .name = secret.name,
                              .user = user_of(secret),
                              .version = version});
          },
          surroundings_.turns, std::bind_front(&Broker::mend, this)),
      errands_(kMostAtOnce) {}

void Broker::configure(std::shared_ptr<const Cookbook> cookbook) {
  std::set<SecretRef> moved;
  std::unique_lock lock(mutex_);
  for (auto& entry : leases_) {
    entry.second.forget_failure();
    for (const SecretRef& input : entry.second.inputs()) {
      if (place_of(input, *cookbook_) != place_of(input, *cookbook)) moved.insert(input);
    }
  }
  cookbook_ = std::move(cookbook);
  lock.unlock();
  note_change(std::move(moved));
}

std::shared_ptr<const Cookbook> Broker::cookbook() {
  const std::scoped_lock lock(mutex_);
  return cookbook_;
}

Result<std::vector<SecretVersions>> Broker::unseal_all(const std::vector<SecretRef>& secrets) {
  std::vector<SecretVersions> unsealed;
  for (const SecretRef& secret : secrets) {
    SecretVersions versions = EXEAT_TRY(unseal(secret));
    unsealed.push_back(std::move(versions));
  }
  return unsealed;
}

Result<SecretVersions> Broker::unseal(const SecretRef& ref) {
  if (!is_lease(ref)) return vault_.unseal(ref);
  std::unique_lock lock(mutex_);
  const auto found = leases_.find({ref.owner, ref.name});
  if (found == leases_.end()) return SecretVersions();
  SecretVersions versions = found->second.lend();
  lock.unlock();
  if (ref.owner.starts_with(kFetchedOwner)) {
    if (!versions.empty()) versions.front().version = 0;  // A source has no versions.
    return versions;
  }
  std::vector<Remembered> remembered = EXEAT_TRY(recall(vault_, ref, wall_now()));
  for (Remembered& token : remembered) {
    for (Secret& part : token.parts) versions.push_back({.value = std::move(part)});
  }
  return versions;
}

void Broker::lease(const Order& order, Lease::Reply reply) {
  const WallTime now = wall_now();
  std::unique_lock lock(mutex_);
  Lease& lease = lease_at(order.lease);
  const bool is_usable = lease.is_usable(order.recipe, now);
  if (const Error* const failure = lease.failure_at(now); is_usable || failure != nullptr) {
    const Result<> outcome = is_usable ? Result<>() : *failure;
    lock.unlock();
    return reply(outcome);
  }
  if (!lease.add_waiter(std::move(reply))) return;
  lock.unlock();
  // A token may wait for a fetched secret of the same name, so the two need lanes apart.
  const std::string lane =
      order.lease.owner.substr(0, order.lease.owner.find(':') + 1) + order.lease.name;
  if (!run(lane, order.sandbox, [this, order](Minting& minting) { renew(order, minting); })) {
    settle(order, fail("the gateway is shutting down, or has no thread to spare"), {});
  }
}

void Broker::doubt(const SecretRef& lease) {
  std::unique_lock lock(mutex_);
  const auto found = leases_.find({lease.owner, lease.name});
  if (found == leases_.end() || !found->second.doubt(wall_now())) return;
  lock.unlock();
  errands_.run("doubts", [this, lease] { surroundings_.announce(lease); });
}

std::set<SecretRef> Broker::note_change(std::set<SecretRef> secrets) {
  std::set<SecretRef> outdated = secrets;
  const std::scoped_lock lock(mutex_);
  // A fetched secret can be what another lease is made of.
  while (!secrets.empty()) {
    const std::set<SecretRef> changed = std::exchange(secrets, {});
    for (auto& [key, lease] : leases_) {
      const auto& [owner, name] = key;
      const bool is_news = lease.note_change(changed) && outdated.insert({name, owner}).second;
      if (is_news && owner.starts_with(kFetchedOwner)) {
        secrets.insert({name, owner.substr(kFetchedOwner.size())});
      }
    }
  }
  return outdated;
}

void Broker::note_change_to_all() {
  std::set<SecretRef> inputs;
  std::unique_lock lock(mutex_);
  for (const auto& [key, lease] : leases_) {
    inputs.insert(lease.inputs().begin(), lease.inputs().end());
  }
  lock.unlock();
  note_change(std::move(inputs));
}

void Broker::note_token(const SecretRef& lease) {
  const std::scoped_lock lock(mutex_);
  lease_at(lease);
}

void Broker::mend(const SecretRef& secret) {
  errands_.run("mending", [this, secret] {
    pause_for(std::chrono::seconds(1), errands_.stopping());
    rotating_.mend(secret, errands_.stopping());
  });
}

bool Broker::run(const std::string& lane, const std::string& sandbox,
                 std::function<void(Minting&)> work) {
  return errands_.run(lane, [this, sandbox, work = std::move(work)] {
    Minting minting(*this, courier_, sandbox, errands_.stopping());
    work(minting);
  });
}

Result<std::optional<SecretVersion>> Broker::look_up(const SecretRef& secret,
                                                     const std::string& sandbox) {
  const std::shared_ptr<const Cookbook> book = cookbook();
  const Source* const source = book->source_of(secret);
  if (source != nullptr) {
    const auto done = std::make_shared<std::promise<Result<>>>();
    lease({fetched(secret), source->fingerprint, user_of(secret), sandbox},
          [done](Result<> outcome) { done->set_value(std::move(outcome)); });
    EXEAT_TRY(done->get_future().get());
  }
  SecretVersions versions = EXEAT_TRY(unseal(source != nullptr ? fetched(secret) : secret));
  if (versions.empty()) return std::nullopt;
  if (source != nullptr) versions.front().recipe = source->fingerprint;
  return std::move(versions.front());
}

void Broker::renew(const Order& order, Minting& minting) {
  const Result<> obtained = obtain(order, minting);
  if (obtained) return settle(order, {}, {});
  const Error error = clean(obtained.error(), minting);
  record_or_report({.action = "failed",
                    .name = order.lease.name,
                    .user = order.user,
                    .sandbox = order.sandbox,
                    .reason = error.message});
  settle(order, error, minting.retry_after());
}

// Before anybody may send a token, it is on disk, in the log, and masked on every worker.
Result<> Broker::obtain(const Order& order, Minting& minting) {
  Token token = EXEAT_TRY(follow_recipe(order, minting));
  const WallTime now = wall_now();
  if (token.expires && *token.expires <= now) {
    return fail("it expired at {}; check the gateway's clock", format_time(*token.expires));
  }
  if (token.is_minted) {
    EXEAT_TRY(check_minted(token));
    EXEAT_TRY(remember(vault_, order.lease, token, now));
  }
  if (token.is_minted || order.lease.owner.starts_with(kFetchedOwner)) {
    EXEAT_TRY(surroundings_.record({token.is_minted ? "minted" : "fetched", order.lease.name,
                                    order.user, order.sandbox, token.expires}));
  }
  std::unique_lock lock(mutex_);
  const bool is_new = lease_at(order.lease).take(std::move(token), order.recipe, minting, now);
  lock.unlock();
  if (is_new) surroundings_.announce(order.lease);
  return {};
}

Result<Token> Broker::follow_recipe(const Order& order, Minting& minting) {
  const std::shared_ptr<const Cookbook> book = cookbook();
  const Error outdated{"the config has just changed; try again"};
  if (order.lease.owner.starts_with(kFetchedOwner)) {
    const auto source = book->sources.find(order.lease.name);
    if (source == book->sources.end() || source->second.fingerprint != order.recipe) {
      return outdated;
    }
    return fetch(source->second, order.user, book->timeout, minting);
  }
  const auto found = book->recipes.find(order.lease.name);
  if (found == book->recipes.end() || found->second->fingerprint != order.recipe) return outdated;
  const Recipe& recipe = *found->second;
  if (std::holds_alternative<Gcp>(recipe.provider)) return mint_gcp(recipe, order.user, minting);
  if (std::holds_alternative<Aws>(recipe.provider)) return mint_aws(recipe, order.user, minting);
  if (std::holds_alternative<GithubApp>(recipe.provider)) {
    return mint_github(recipe, order.user, minting);
  }
  return mint_oauth2(recipe, order.user, minting, rotating_);
}

void Broker::settle(const Order& order, const Result<>& outcome, Duration retry_after) {
  std::unique_lock lock(mutex_);
  Lease& lease = lease_at(order.lease);
  const WallTime now = wall_now();
  const std::vector<Lease::Reply> waiting =
      outcome ? lease.succeed() : lease.fail(outcome.error(), retry_after, now);
  const bool will_do = lease.is_usable(order.recipe, now);
  lock.unlock();
  renewal_ended_.notify_all();
  for (const Lease::Reply& reply : waiting) reply(will_do ? Result<>() : outcome);
}

// A provider may quote what it was sent. Masks come before the cut, which could halve a secret.
Error Broker::clean(const Error& error, const Minting& minting) const {
  std::string text = error.message;
  std::vector<const Secret*> secrets;
  for (const SecretVersion& each : minting.secrets()) {
    const std::string_view value = each.value.reveal();
    if (value.empty()) continue;
    secrets.push_back(&each.value);
    // Also those that are too short for inspection to look for.
    for (size_t at = 0; (at = text.find(value, at)) != std::string::npos; at += value.size()) {
      text.replace(at, value.size(), value.size(), '*');
    }
  }
  text = surroundings_.mask(text, secrets);
  if (text.size() > kMaxReasonBytes) text.replace(kMaxReasonBytes, text.size(), "...");
  return {printable(text)};
}

void Broker::record_or_report(const Event& event) const {
  if (const Result<> recorded = surroundings_.record(event); !recorded) {
    report(recorded.error().message);
  }
}

}  // namespace exeat::vault
