#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/key_holder.h"
#include "gateway/identity/sandbox.h"
#include "gateway/keys/keyring.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

// The keyrings that one worker has borrowed from the key holder, each when it was first needed.
// It must outlive the key holder's replies.
class Keyrings : Pinned {
 public:
  using Loaded = Result<std::shared_ptr<const Keyring>>;
  // From the roster, so that it shows what happens during a wait.
  using Borrower = std::shared_ptr<const Standing>;
  using Reply = std::function<void(const Loaded&)>;

  Keyrings(EventLoop& loop, KeyHolder& holder);

  // Null unless it is at hand.
  std::shared_ptr<const Keyring> find(const Standing& standing);
  // It holds no secret, for a sandbox that has ended and so is lent none.
  static std::shared_ptr<const Keyring> empty_for(const Standing& standing);
  // Both reply in a later turn. The second has the lease renewed first, if it needs that.
  void load(const Borrower& borrower, Reply reply);
  void lease(const Borrower& borrower, Order order, Reply reply);
  void doubt(const SecretRef& lease) { holder_.doubt(lease); }

  // After these, nothing that was unsealed before is handed out again.
  void forget_all();
  void forget(const std::set<SecretRef>& secrets);
  void forget(const Standing& standing);
  // For one that has ended. Its keyring goes within seconds, unless an active one uses it too.
  void forget_soon(const Standing& standing);

 private:
  // The views point into the entry's plan.
  using Key = std::tuple<const config::Profile*, std::string_view, std::string_view>;

  struct Waiter {
    Borrower borrower;
    Reply reply;
  };

  struct Entry {
    bool is_awaited() const { return !waiting.empty() || !leasing.empty(); }

    std::shared_ptr<const Plan> plan;
    std::shared_ptr<const Keyring> keyring;
    std::vector<Waiter> waiting;
    std::map<SecretRef, std::vector<Waiter>> leasing;
    // Whether what is being unsealed may be out of date.
    bool is_stale = false;
    bool was_used = true;
    bool may_be_orphaned = false;
  };
  using Entries = std::map<Key, Entry>;

  static Key key_of(const Standing& standing);
  // It stays for as long as it is awaited.
  Entry& entry_for(const Standing& standing);
  void load(Entry& entry, Waiter waiter);
  void ask(Entry& entry);
  void receive(Entry& entry, const Loaded& loaded);
  void on_leased(Entry& entry, const SecretRef& lease, const Result<>& leased);
  Entries::iterator drop(Entries::iterator entry);
  void drop_if(const std::function<bool(Entry&)>& is_due);
  void drop_unused();
  void drop_orphans();

  EventLoop& loop_;
  KeyHolder& holder_;
  Entries entries_;
  Timer unused_;
  Timer orphans_;
  bool has_orphans_ = false;
};

}  // namespace exeat::gateway
