#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/pinned.h"
#include "policy/quota.h"
#include "store/store.h"

namespace exeat::gateway {

// How much of each quota one sandbox has used, over all workers. A period begins with the first use
// after the last one has ended. Any thread may call.
class Budgets : Pinned {
 public:
  using AllQuotas = std::span<const policy::QuotasPointer>;

  // The limit that stands in the way.
  struct Excess {
    std::string owner;
    std::string text;
    // Until it no longer does. Absent if it always will.
    std::optional<Duration> wait;
  };

  // Counts a request that has sent `bytes` and has said that it will send `more`, or else nothing.
  std::optional<Excess> open(AllQuotas all, uint64_t bytes, uint64_t more, bool needs_tokens,
                             WallTime now);
  // For one that was under way before these quotas came. It is counted only as open.
  void adopt(AllQuotas all);
  // These are for a request that has been opened.
  std::optional<Excess> send(AllQuotas all, uint64_t bytes, bool needs_tokens, WallTime now);
  void add_tokens(AllQuotas all, uint64_t tokens, WallTime now);
  void refund(AllQuotas all, uint64_t bytes, WallTime since);
  void close(AllQuotas all);

  uint64_t used(const policy::Quota& quota, WallTime now) const;

  // Takes a total from the store, which lacks what has not been taken yet.
  void restore(const store::BudgetRow& row);
  // Adds what has been used since the last call, and returns whether there was any.
  bool take_spending(const std::string& sandbox_id, std::vector<store::Spending>& spent);
  std::vector<store::BudgetRow> rows(const std::string& sandbox_id) const;
  // For what could not be stored.
  void put_back(const store::BudgetRow& row);

  // Whether it is known that there may be something to take.
  std::atomic<bool> is_watched = false;

 private:
  struct Account {
    WallTime began;
    uint64_t used = 0;
    // The part of `used` that the store lacks. A refund can take it below zero.
    int64_t unsaved = 0;
    std::optional<Duration> period;
  };
  struct Books {
    std::map<std::string, Account, std::less<>> accounts;
    // By Quotas::owner.
    std::map<std::string, uint32_t, std::less<>> open;
  };
  // By Quota::Measure.
  using Amounts = std::array<uint64_t, 3>;

  Books& books();
  std::optional<Excess> excess(AllQuotas all, const Amounts& amounts, WallTime now) const;
  void add(AllQuotas all, const Amounts& amounts, WallTime now);
  // Null if its period has not begun.
  const Account* current(const policy::Quota& quota, WallTime now) const;

  mutable std::mutex mutex_;
  // Null until there is something to count, which for most sandboxes is never.
  std::unique_ptr<Books> books_;
};

}  // namespace exeat::gateway
