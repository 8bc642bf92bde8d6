#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "vault/vault.h"

namespace exeat::vault {

// Refresh tokens, which a server may replace at each use, and may punish the second use of. Any
// thread may call.
class RotatingSecrets : Pinned {
 public:
  // Called once a new version is on disk.
  using Stored = std::function<void(const SecretRef&, uint32_t version)>;

  // The sole right to use one secret. It waits for whoever has that.
  class Turn : Pinned {
   public:
    Turn(RotatingSecrets& secrets, SecretRef ref);
    ~Turn();

    // Comes before the secret is read: stores a value that could not be stored last time.
    Result<> catch_up();
    // If an operator has changed or removed the secret since `used`, that stands.
    Result<> replace(const SecretVersion& used, std::string_view next);

   private:
    RotatingSecrets& secrets_;
    SecretRef ref_;
  };

  RotatingSecrets(Vault& vault, Stored stored) : vault_(vault), stored_(std::move(stored)) {}

 private:
  Vault& vault_;
  Stored stored_;
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::set<SecretRef> taken_;
  // Each has the number of the version that it replaces.
  std::map<SecretRef, SecretVersion> unsaved_;
};

}  // namespace exeat::vault
