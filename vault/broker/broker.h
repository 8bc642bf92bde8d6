#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "base/errands.h"
#include "vault/broker/lease.h"
#include "vault/broker/recipe.h"
#include "vault/broker/rotating_secrets.h"

namespace exeat::vault {

// Keeps the leases: mints tokens and fetches secrets, each once however many ask. Any thread may
// call, and no call waits for a provider; that is left to errands.
class Broker final : Minting::Supplier, Pinned {
 public:
  // For the audit log.
  struct Event {
    // "minted", "fetched", "rotated", "revoked" or "failed".
    std::string_view action;
    // Of the credential, or for "fetched" and "rotated" of the secret.
    std::string name;
    std::string user;
    std::string sandbox;
    std::optional<WallTime> expires;
    uint32_t version = 0;
    std::string reason;
  };

  // Called from errands, and free to block.
  struct Surroundings {
    // Returns once everybody who has borrowed this secret or lease has asked for it anew.
    std::function<void(const SecretRef&)> announce;
    std::function<Result<>(const Event&)> record;
    // Hides the secrets in a text, however they are encoded there.
    std::function<std::string(std::string_view, std::span<const Secret* const>)> mask;
    RotatingSecrets::Turns turns;
  };

  Broker(Vault& vault, Courier& courier, Surroundings surroundings);
  ~Broker() { stop(); }

  void configure(std::shared_ptr<const Cookbook> cookbook);
  // Takes up the tokens of an earlier process, and revokes those whose sandbox has ended.
  Result<> resume(const std::function<bool(const std::string& sandbox)>& is_active);
  // Returns when no errand is left. Later orders fail.
  void stop() { errands_.stop(); }

  // These three are KeyHolder's. The first blocks on the store; the second may reply at once.
  Result<std::vector<SecretVersions>> unseal_all(const std::vector<SecretRef>& secrets);
  void lease(const Order& order, Lease::Reply reply);
  void doubt(const SecretRef& lease);

  // After an operator has set or removed these. Returns them, and the leases that were made of
  // them.
  std::set<SecretRef> note_change(std::set<SecretRef> secrets);
  // For when it is not known which.
  void note_change_to_all();
  // Another gateway has minted a token for this lease, or for any, which is to be masked here too.
  void note_token(const SecretRef& lease);
  Result<> note_stored_tokens() {
    return resume([](const std::string&) { return true; });
  }
  // Revokes and forgets its tokens. It must be unable to order more.
  void end_sandbox(const std::string& sandbox);

  // For other work with secrets and calls. False if it will not run.
  bool run(const std::string& lane, const std::string& sandbox, std::function<void(Minting&)> work);
  // Makes an error from such work fit to be shown and recorded.
  Error clean(const Error& error, const Minting& minting) const;

 private:
  // By owner first, so that those of one sandbox stand together.
  using Key = std::pair<std::string, std::string>;

  // broker.cc
  Lease& lease_at(const SecretRef& ref) { return leases_[{ref.owner, ref.name}]; }
  std::shared_ptr<const Cookbook> cookbook();
  Result<SecretVersions> unseal(const SecretRef& ref);
  Result<std::optional<SecretVersion>> look_up(const SecretRef& secret,
                                               const std::string& sandbox) override;
  void renew(const Order& order, Minting& minting);
  Result<> obtain(const Order& order, Minting& minting);
  Result<Token> follow_recipe(const Order& order, Minting& minting);
  void settle(const Order& order, const Result<>& outcome, Duration retry_after);
  void mend(const SecretRef& secret);
  void record_or_report(const Event& event) const;

  // broker_revocation.cc
  std::vector<SecretRef> give_up_leases_of(const std::string& owner);
  void revoke_all(const std::string& sandbox, Minting& minting);
  bool revoke(const SecretRef& lease, Minting& minting);

  Vault& vault_;
  Courier& courier_;
  Surroundings surroundings_;
  RotatingSecrets rotating_;

  std::mutex mutex_;
  std::condition_variable renewal_ended_;
  std::shared_ptr<const Cookbook> cookbook_ = std::make_shared<const Cookbook>();
  std::map<Key, Lease> leases_;
  Errands errands_;
};

}  // namespace exeat::vault
