#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/host.h"
#include "base/pinned.h"
#include "base/result.h"
#include "base/secret.h"

namespace exeat {

struct SecretRef {
  std::string name;
  // Empty for a shared secret, "user:NAME" for a person's, "sandbox:ID" for one of a single run.
  std::string owner;

  auto operator<=>(const SecretRef&) const = default;
};

// The owner of a person's secrets.
inline std::string user_owner(const std::string& user) { return "user:" + user; }

struct SecretVersion {
  uint32_t version = 0;
  Secret value;
  // From then on it is not sent.
  std::optional<WallTime> expires;

  // The rest is for a lease. Which recipe it is of; 0 for what is only to be masked.
  uint64_t recipe = 0;
  // With `value`, the three parts of an AWS key.
  std::string key_id;
  Secret session;

  // In place of all else, for a secret that is not lent: what it can be recognised by.
  std::string imprints;
};

// Asks for a lease: a token to be minted, or a secret to be fetched from its source.
struct Order {
  SecretRef lease;
  uint64_t recipe = 0;
  // Whose it is to be, if the recipe cares, and who is asking.
  std::string user;
  std::string sandbox;
};

// Newest first; empty when the vault has no such secret.
using SecretVersions = std::vector<SecretVersion>;

// All that the traffic process may ask of the keys. Any thread may call. Each reply is called once,
// on a thread of the holder's choosing.
class KeyHolder : Pinned {
 public:
  template <typename T>
  using Reply = std::function<void(Result<T>)>;

  virtual ~KeyHolder() = default;

  // Replies with one entry for each of `secrets`, in order. It fails unless the sandbox with this
  // id is active, and may use them all.
  virtual void unseal(const std::string& sandbox, std::vector<SecretRef> secrets,
                      Reply<std::vector<SecretVersions>> reply) = 0;

  // Success means that unseal() now gives a usable lease, and that every worker has been told to
  // scan for it. An error holds the provider's reason, and no secret. For a sandbox that has ended
  // it does nothing.
  virtual void lease(Order order, Reply<void> reply) = 0;
  // An origin has turned this lease down. It may have been revoked early.
  virtual void doubt(SecretRef lease) = 0;

  // Signs a certificate for `host` over `public_key` (DER SubjectPublicKeyInfo). Replies with the
  // DER certificates to present, that one first.
  virtual void certify(Host host, std::string public_key,
                       Reply<std::vector<std::string>> reply) = 0;
};

}  // namespace exeat
