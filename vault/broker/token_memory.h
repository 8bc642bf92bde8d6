#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "vault/broker/minting.h"
#include "vault/vault.h"

// Minted tokens are sealed in the vault, so that they are still masked and revoked after a restart.
// None is sent again from there.
namespace exeat::vault {

// For each lease.
constexpr uint32_t kMostTokens = 64;

// By when it has surely stopped working, or is assumed to have.
WallTime end_of(const Token& token, WallTime now);

// A token is given up a quarter of its life before its end, but no more than five minutes.
inline Duration margin_of(Duration life) {
  return std::min<Duration>(std::chrono::minutes(5), life / 4);
}

struct Remembered {
  // The token, and for AWS its session token.
  std::vector<Secret> parts;
  std::string revoke_url;
};

Result<> remember(Vault& vault, const SecretRef& lease, const Token& token, WallTime now);
// Those that could still work.
Result<std::vector<Remembered>> recall(const Vault& vault, const SecretRef& lease, WallTime now);

}  // namespace exeat::vault
