#include "vault/broker/token_memory.h"

#include <algorithm>

#include "base/ascii.h"

namespace exeat::vault {
namespace {

using namespace std::chrono_literals;

// For clocks that differ, and for a token whose end is not known.
constexpr Duration kGrace = 5min;
constexpr Duration kAssumedLifetime = 24h;

}  // namespace

WallTime end_of(const Token& token, WallTime now) {
  return token.expires.value_or(now + kAssumedLifetime) + kGrace;
}

Result<> remember(Vault& vault, const SecretRef& lease, const Token& token, WallTime now) {
  uint32_t keep = 1;
  uint32_t place = 1;
  const std::vector<SecretInfo> earlier = EXEAT_TRY(vault.history(lease));
  for (const SecretInfo& each : earlier) {
    ++place;
    if (each.expires > now) keep = place;
  }
  const Secret lines =
      Secret::join({token.revoke_url, "\n", token.value.reveal(), "\n", token.session.reveal()});
  const Deposit deposit{lease, &lines, end_of(token, now), std::min(keep, kMostTokens)};
  EXEAT_TRY(vault.put_all({&deposit, 1}, now));
  return {};
}

Result<std::vector<Remembered>> recall(const Vault& vault, const SecretRef& lease, WallTime now) {
  const SecretVersions versions = EXEAT_TRY(vault.unseal(lease));
  std::vector<Remembered> tokens;
  for (const SecretVersion& version : versions) {
    if (version.expires <= now) continue;
    std::string_view lines = version.value.reveal();
    Remembered& token = tokens.emplace_back();
    token.revoke_url = take_until(lines, '\n');
    while (!lines.empty()) token.parts.emplace_back(take_until(lines, '\n'));
  }
  return tokens;
}

}  // namespace exeat::vault
