#include "gateway/identity/budgets.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

namespace exeat::gateway {

using policy::Quota;

Budgets::Books& Budgets::books() {
  if (!books_) books_ = std::make_unique<Books>();
  return *books_;
}

const Budgets::Account* Budgets::current(const Quota& quota, WallTime now) const {
  if (!books_) return nullptr;
  const auto found = books_->accounts.find(quota.account);
  if (found == books_->accounts.end()) return nullptr;
  return quota.period && found->second.began + *quota.period <= now ? nullptr : &found->second;
}

std::optional<Budgets::Excess> Budgets::excess(AllQuotas all, const Amounts& amounts,
                                               WallTime now) const {
  std::optional<Excess> longest;
  for (const policy::QuotasPointer& quotas : all) {
    for (const Quota& quota : quotas->each) {
      const uint64_t amount = amounts.at(static_cast<size_t>(quota.measure));
      const Account* const account = current(quota, now);
      const uint64_t used = account != nullptr ? account->used : 0;
      if (amount <= quota.amount - std::min(used, quota.amount)) continue;
      if (!quota.period || amount > quota.amount) return Excess{quotas->owner, quota.text};
      const Duration wait = account->began + *quota.period - now;
      if (!longest || longest->wait < wait) longest = {quotas->owner, quota.text, wait};
    }
  }
  return longest;
}

void Budgets::add(AllQuotas all, const Amounts& amounts, WallTime now) {
  // Two rules with one text share their accounts.
  std::vector<const Account*> charged;
  for (const policy::QuotasPointer& quotas : all) {
    for (const Quota& quota : quotas->each) {
      const uint64_t amount = amounts.at(static_cast<size_t>(quota.measure));
      if (amount == 0) continue;
      const bool has_begun = current(quota, now) != nullptr;
      Account& account = books().accounts[quota.account];
      if (std::ranges::count(charged, &account) > 0) continue;
      if (!has_begun) account = {.began = now};
      account.used += amount;
      account.unsaved += static_cast<int64_t>(amount);
      account.period = quota.period;
      if (all.size() > 1) charged.push_back(&account);
    }
  }
}

std::optional<Budgets::Excess> Budgets::open(AllQuotas all, uint64_t bytes, uint64_t more,
                                             bool needs_tokens, WallTime now) {
  const std::scoped_lock lock(mutex_);
  if (auto found = excess(
          all, {1, bytes + std::min(more, UINT64_MAX - bytes), needs_tokens ? 1U : 0U}, now)) {
    return found;
  }
  for (const policy::QuotasPointer& quotas : all) {
    if (!quotas->connections || books().open[quotas->owner] < *quotas->connections) continue;
    return Excess{quotas->owner, fmt::format("connections: {}", *quotas->connections),
                  std::chrono::seconds(1)};
  }
  for (const policy::QuotasPointer& quotas : all) {
    if (quotas->connections) ++books().open[quotas->owner];
  }
  add(all, {1, bytes, 0}, now);
  return std::nullopt;
}

std::optional<Budgets::Excess> Budgets::send(AllQuotas all, uint64_t bytes, bool needs_tokens,
                                             WallTime now) {
  const std::scoped_lock lock(mutex_);
  std::optional<Excess> found = excess(all, {0, bytes, needs_tokens ? 1U : 0U}, now);
  if (!found) add(all, {0, bytes, 0}, now);
  return found;
}

void Budgets::add_tokens(AllQuotas all, uint64_t tokens, WallTime now) {
  const std::scoped_lock lock(mutex_);
  add(all, {0, 0, tokens}, now);
}

void Budgets::adopt(AllQuotas all) {
  const std::scoped_lock lock(mutex_);
  for (const policy::QuotasPointer& quotas : all) {
    books().open[quotas->owner] += quotas->connections ? 1 : 0;
  }
}

void Budgets::refund(AllQuotas all, uint64_t bytes, WallTime since) {
  const std::scoped_lock lock(mutex_);
  std::set<std::string_view> names;
  for (const policy::QuotasPointer& quotas : all) {
    for (const Quota& quota : quotas->each) {
      const auto found = books().accounts.find(quota.account);
      if (quota.measure != Quota::Measure::kBytesSent || found == books().accounts.end() ||
          !names.insert(quota.account).second) {
        continue;
      }
      // A period that has begun since was never charged for them.
      if (found->second.began > since) continue;
      const uint64_t refunded = std::min(bytes, found->second.used);
      found->second.used -= refunded;
      found->second.unsaved -= static_cast<int64_t>(refunded);
    }
  }
}

void Budgets::close(AllQuotas all) {
  const std::scoped_lock lock(mutex_);
  for (const policy::QuotasPointer& quotas : all) {
    if (quotas->connections) --books().open[quotas->owner];
  }
}

uint64_t Budgets::used(const Quota& quota, WallTime now) const {
  const std::scoped_lock lock(mutex_);
  const Account* const account = current(quota, now);
  return account != nullptr ? account->used : 0;
}

void Budgets::restore(const store::BudgetRow& row) {
  const std::scoped_lock lock(mutex_);
  Account& account = books().accounts[row.account];
  if (account.period && row.began + *account.period <= account.began) return;
  if (account.period && account.began + *account.period <= row.began) account.unsaved = 0;
  account.began = row.began;
  account.used = std::max<int64_t>(row.used + account.unsaved, 0);
}

bool Budgets::take_spending(const std::string& sandbox_id, std::vector<store::Spending>& spent) {
  const std::scoped_lock lock(mutex_);
  const size_t before = spent.size();
  for (auto& [name, account] : books().accounts) {
    if (account.unsaved == 0) continue;
    spent.push_back(
        {{sandbox_id, name, account.began, std::exchange(account.unsaved, 0)}, account.period});
  }
  return spent.size() > before;
}

std::vector<store::BudgetRow> Budgets::rows(const std::string& sandbox_id) const {
  const std::scoped_lock lock(mutex_);
  std::vector<store::BudgetRow> all;
  if (!books_) return all;
  for (const auto& [name, account] : books_->accounts) {
    all.push_back({sandbox_id, name, account.began, static_cast<int64_t>(account.used)});
  }
  return all;
}

void Budgets::put_back(const store::BudgetRow& row) {
  const std::scoped_lock lock(mutex_);
  Account& account = books().accounts[row.account];
  if (account.began == row.began) account.unsaved += row.used;
}

}  // namespace exeat::gateway
