#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "config/snapshot.h"
#include "gateway/identity/claims.h"
#include "gateway/identity/key_set.h"
#include "vault/broker/broker.h"

namespace exeat::gateway {

// Fetches the keys of JWT issuers for the traffic process, and keeps them, so that a sandbox is
// registered on its token's word and not on that process's. Any thread may call.
class Issuers : Pinned {
 public:
  // The broker must have stopped before this goes.
  explicit Issuers(vault::Broker& broker) : broker_(broker) {}

  void fetch(const config::Issuer& issuer, const KeyHolder::Reply<std::string>& reply);
  // By the keys that were fetched last.
  Result<Claims> verify(std::string_view token, std::shared_ptr<const config::Snapshot> config);

 private:
  struct Known {
    std::shared_ptr<const KeySet> keys;
    Instant next_fetch;
  };

  Result<std::string> fetch_now(const config::Issuer& issuer, vault::Minting& minting);

  vault::Broker& broker_;
  std::mutex mutex_;
  // By the `iss` claim.
  std::map<std::string, Known> known_;
};

}  // namespace exeat::gateway
