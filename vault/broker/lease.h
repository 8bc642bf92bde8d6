#pragma once

#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "vault/broker/minting.h"

namespace exeat::vault {

// The life of one token, or of one fetched secret: what is held, who waits, and when to try again.
// It does no I/O, and reads no clock.
class Lease {
 public:
  using Reply = KeyHolder::Reply<void>;

  bool is_usable(uint64_t recipe, WallTime now) const;
  // The latest failure, until it is time to try again.
  const Error* failure_at(WallTime now) const;
  bool is_being_renewed() const { return !waiting_.empty(); }
  // True for the first, whose caller must then see to the renewal.
  bool add_waiter(Reply reply);

  // From here on it is lent for masking. It is not usable before succeed().
  void take(Token token, uint64_t recipe, const Minting& minting, WallTime now);
  // Each ends the renewal, and gives those who waited for it.
  std::vector<Reply> succeed();
  std::vector<Reply> fail(Error error, Duration retry_after, WallTime now);

  // After an operator has changed these secrets. What was made of any is no longer used.
  void note_change(const std::set<SecretRef>& secrets);
  void forget_failure() { failure_.reset(); }
  // Whether the doubt retired the token. That happens once a minute at most.
  bool doubt(WallTime now);

  // What is held, if anything, and then its forerunners, which are only to be masked.
  SecretVersions lend() const;

 private:
  std::optional<SecretVersion> held_;
  bool is_minted_ = false;
  // Set by succeed(), and cleared by whatever retires the token.
  bool is_usable_ = false;
  std::vector<SecretRef> inputs_;
  // Of those that are not minted, and so are not remembered in the vault. Newest first.
  std::deque<Secret> forerunners_;

  std::vector<Reply> waiting_;
  std::set<SecretRef> changed_while_renewing_;
  std::optional<Error> failure_;
  Duration backoff_{};
  WallTime retry_at_;
  WallTime next_doubt_;
};

}  // namespace exeat::vault
