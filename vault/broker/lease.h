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

  // From here on it is lent for masking. It is not usable before succeed(). False if its value is
  // the one that was held.
  bool take(Token token, uint64_t recipe, const Minting& minting, WallTime now);
  // Each ends the renewal, and gives those who waited for it. After a failure, a token that still
  // works is usable until the next try.
  std::vector<Reply> succeed();
  std::vector<Reply> fail(Error error, Duration retry_after, WallTime now);

  // After an operator has changed these secrets. What was made of any is no longer used.
  // Returns whether that is so of this one.
  bool note_change(const std::set<SecretRef>& secrets);
  const std::vector<SecretRef>& inputs() const { return inputs_; }
  void forget_failure() { failure_.reset(); }
  // Whether the doubt retired the token. A sandbox can cause doubts, so they count ever more
  // rarely, and never push a live token out of the vault's memory.
  bool doubt(WallTime now);

  // What is held, if anything, and then its forerunners, which are only to be masked.
  SecretVersions lend() const;

 private:
  std::optional<SecretVersion> held_;
  bool is_minted_ = false;
  // Set by succeed(), and cleared by whatever retires the token.
  bool is_usable_ = false;
  // Until when it will do if no other is to be had.
  WallTime last_resort_until_;
  // Of the minted tokens that may still work.
  std::vector<WallTime> ends_;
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
