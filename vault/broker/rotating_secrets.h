#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <stop_token>

#include "store/fleet.h"
#include "vault/broker/minting.h"
#include "vault/broker/recipe.h"
#include "vault/vault.h"

namespace exeat::vault {

// How the owner of an access token begins that one gateway has left for the others.
constexpr std::string_view kSharedTokenOwner = "system:access:";

// Refresh tokens, which a server may replace at each use, and may punish the second use of. Any
// thread may call.
class RotatingSecrets : Pinned {
 public:
  // Called once a new version is on disk.
  using Stored = std::function<void(const SecretRef&, uint32_t version)>;
  // Called for a secret whose turn the fleet still takes to be ours. It is to call mend() soon.
  using Owed = std::function<void(const SecretRef&)>;

  // Whom else it takes turns with. `fleet` may be null.
  struct Turns {
    store::Fleet* fleet = nullptr;
    std::string gateway;
  };

  // The sole right to use one secret. It waits for whoever has that in this process.
  class Turn : Pinned {
   public:
    Turn(RotatingSecrets& secrets, SecretRef ref);
    ~Turn();

    // Comes before the secret is read: waits for other gateways, and stores a value that could not
    // be stored last time.
    Result<> begin(const std::stop_token& stopping);
    // Gives the new version. If an operator has changed or removed the secret since `used`, that
    // stands, and there is none.
    Result<std::optional<uint32_t>> replace(const SecretVersion& used, std::string_view next);

    // In a fleet one refresh serves all. A token is for those who find the secret at `version`, and
    // is given to each gateway once: one that asks again has found it wanting.
    Result<> share(const Recipe& recipe, uint32_t version, const Token& token);
    Result<std::optional<Token>> token_of_another(const Recipe& recipe, uint32_t version);

   private:
    Result<> wait_for_fleet(const std::stop_token& stopping);
    SecretRef shared_ref(const Recipe& recipe) const;
    // Returns whether it is new to this process.
    bool note_shared(const SecretRef& ref, uint32_t version);

    RotatingSecrets& secrets_;
    SecretRef ref_;
    bool may_have_fleets_turn_ = false;
  };

  RotatingSecrets(Vault& vault, Stored stored, Turns turns, Owed owed)
      : vault_(vault),
        stored_(std::move(stored)),
        turns_(std::move(turns)),
        owed_(std::move(owed)) {}

  // Stores what is unsaved, and ends the turn.
  void mend(const SecretRef& ref, const std::stop_token& stopping);

 private:
  Vault& vault_;
  Stored stored_;
  const Turns turns_;
  Owed owed_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::set<SecretRef> taken_;
  // Each has the number of the version that it replaces.
  std::map<SecretRef, SecretVersion> unsaved_;
  // Those for which `owed_` has been called, and mend() has not.
  std::set<SecretRef> owing_;
  std::map<SecretRef, uint32_t> shared_versions_;
};

}  // namespace exeat::vault
