#include "vault/broker/rotating_secrets.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/errands.h"
#include "vault/broker/token_memory.h"

namespace exeat::vault {
namespace {

using namespace std::chrono_literals;

// A server may honour a former token for a moment, so a few are still masked.
constexpr uint32_t kKeptVersions = 3;
// Longer than a refresh may take.
constexpr Duration kLongestWaitForTurn = 150s;

std::string terms_of(const Recipe& recipe, uint32_t version) {
  return fmt::format("{} {}", recipe.fingerprint, version);
}

}  // namespace

RotatingSecrets::Turn::Turn(RotatingSecrets& secrets, SecretRef ref)
    : secrets_(secrets), ref_(std::move(ref)) {
  std::unique_lock lock(secrets_.mutex_);
  secrets_.turn_ended_.wait(lock, [this] { return secrets_.taken_.insert(ref_).second; });
}

// While the only token that works is not stored, no other gateway may try the one before.
RotatingSecrets::Turn::~Turn() {
  const Turns& turns = secrets_.turns_;
  std::unique_lock lock(secrets_.mutex_);
  const bool is_unsaved = secrets_.unsaved_.contains(ref_);
  lock.unlock();
  const bool is_owed =
      may_have_fleets_turn_ &&
      (is_unsaved || !turns.fleet->give_turn_back(store::key_of(ref_), turns.gateway));
  lock.lock();
  const bool is_news = is_owed && secrets_.owing_.insert(ref_).second;
  secrets_.taken_.erase(ref_);
  secrets_.turn_ended_.notify_all();
  lock.unlock();
  if (is_news) secrets_.owed_(ref_);
}

void RotatingSecrets::mend(const SecretRef& ref, const std::stop_token& stopping) {
  Turn turn(*this, ref);
  std::unique_lock lock(mutex_);
  owing_.erase(ref);
  lock.unlock();
  static_cast<void>(turn.begin(stopping));  // After a failure it is owed again.
}

Result<> RotatingSecrets::Turn::begin(const std::stop_token& stopping) {
  if (secrets_.turns_.fleet != nullptr) EXEAT_TRY(wait_for_fleet(stopping));
  std::unique_lock lock(secrets_.mutex_);
  const auto unsaved = secrets_.unsaved_.extract(ref_);
  lock.unlock();
  if (unsaved) EXEAT_TRY(replace(unsaved.mapped(), unsaved.mapped().value.reveal()));
  return {};
}

Result<> RotatingSecrets::Turn::wait_for_fleet(const std::stop_token& stopping) {
  const Turns& turns = secrets_.turns_;
  const Instant deadline = Instant::clock::now() + kLongestWaitForTurn;
  may_have_fleets_turn_ = true;
  for (Duration pause = 10ms;
       !EXEAT_TRY(turns.fleet->take_turn(store::key_of(ref_), turns.gateway));
       pause = std::min<Duration>(2 * pause, 250ms)) {
    if (Instant::clock::now() > deadline || !pause_for(pause, stopping)) {
      return fail("another gateway is still refreshing it; see `exeat store status`");
    }
  }
  return {};
}

Result<std::optional<uint32_t>> RotatingSecrets::Turn::replace(const SecretVersion& used,
                                                               std::string_view next) {
  Secret value(next);
  const Deposit deposit{ref_, &value, used.expires, kKeptVersions, used.version};
  const Result<std::vector<uint32_t>> added = secrets_.vault_.put_all({&deposit, 1}, wall_now());
  if (added && added->empty()) return std::nullopt;
  if (added) {
    secrets_.stored_(ref_, added->front());
    return added->front();
  }
  const std::scoped_lock lock(secrets_.mutex_);
  secrets_.unsaved_[ref_] = {used.version, std::move(value), used.expires};
  return fail("the new refresh token cannot be stored: {}", added.error().message);
}

SecretRef RotatingSecrets::Turn::shared_ref(const Recipe& recipe) const {
  return {recipe.name, std::string(kSharedTokenOwner) + ref_.owner};
}

bool RotatingSecrets::Turn::note_shared(const SecretRef& ref, uint32_t version) {
  const std::scoped_lock lock(secrets_.mutex_);
  return std::exchange(secrets_.shared_versions_[ref], version) != version;
}

// Three lines: its terms, when it expires if that is known, and the token.
Result<> RotatingSecrets::Turn::share(const Recipe& recipe, uint32_t version, const Token& token) {
  if (secrets_.turns_.fleet == nullptr) return {};
  const WallTime now = wall_now();
  const Secret lines =
      Secret::join({terms_of(recipe, version), "\n",
                    token.expires ? format_time(*token.expires) : "", "\n", token.value.reveal()});
  // Nobody takes one that those who have it are about to give up.
  const WallTime until = token.expires ? *token.expires - margin_of(*token.expires - now)
                                       : now + token.cache.value_or(Duration());
  const Deposit deposit{shared_ref(recipe), &lines, until, 1};
  note_shared(deposit.ref, EXEAT_TRY(secrets_.vault_.put_all({&deposit, 1}, now)).front());
  return {};
}

Result<std::optional<Token>> RotatingSecrets::Turn::token_of_another(const Recipe& recipe,
                                                                     uint32_t version) {
  if (secrets_.turns_.fleet == nullptr) return std::nullopt;
  const SecretVersions stored = EXEAT_TRY(secrets_.vault_.unseal(shared_ref(recipe)));
  if (stored.empty()) return std::nullopt;
  std::string_view lines = stored.front().value.reveal();
  const Duration left = stored.front().expires.value_or(WallTime()) - wall_now();
  if (take_until(lines, '\n') != terms_of(recipe, version) || left <= Duration() ||
      !note_shared(shared_ref(recipe), stored.front().version)) {
    return std::nullopt;
  }
  const std::optional<WallTime> expires = parse_time(take_until(lines, '\n'));
  // Whoever minted it has recorded and remembered it.
  return Token{.value = Secret(lines), .expires = expires, .cache = left, .is_minted = false};
}

}  // namespace exeat::vault
