#include "gateway/keys/keyrings.h"

#include <utility>

namespace exeat::gateway {
namespace {

// Users and sandboxes come and go, so one that has rested for this long is borrowed anew.
constexpr std::chrono::minutes kRestTime{10};
// Not at once, or each sandbox that ends would make the others borrow anew.
constexpr std::chrono::seconds kOrphanTime{2};

Keyrings::Loaded make_keyring(const std::shared_ptr<const Plan>& plan,
                              Result<std::vector<SecretVersions>> secrets) {
  if (!secrets) return secrets.error();
  return std::make_shared<const Keyring>(plan, std::move(*secrets));
}

std::shared_ptr<const Plan> plan_for(const Standing& standing) {
  return std::make_shared<const Plan>(standing, standing.sandbox->user, standing.sandbox->id);
}

}  // namespace

Keyrings::Keyrings(EventLoop& loop, KeyHolder& holder)
    : loop_(loop),
      holder_(holder),
      unused_(loop, [this] { drop_unused(); }),
      orphans_(loop, [this] { drop_orphans(); }) {
  unused_.start(kRestTime);
}

Keyrings::Key Keyrings::key_of(const Standing& standing) {
  return {standing.profile.get(), Plan::user_for(standing, standing.sandbox->user),
          Plan::sandbox_for(standing, standing.sandbox->id)};
}

std::shared_ptr<const Keyring> Keyrings::find(const Standing& standing) {
  const auto found = entries_.find(key_of(standing));
  if (found == entries_.end()) return nullptr;
  found->second.was_used = true;
  if (standing.end_reason.empty()) found->second.may_be_orphaned = false;
  return found->second.keyring;
}

Keyrings::Entry& Keyrings::entry_for(const Standing& standing) {
  if (const auto found = entries_.find(key_of(standing)); found != entries_.end()) {
    return found->second;
  }
  const auto plan = plan_for(standing);
  return entries_[{plan->profile.get(), plan->user, plan->sandbox}] = {.plan = plan};
}

std::shared_ptr<const Keyring> Keyrings::empty_for(const Standing& standing) {
  const auto plan = plan_for(standing);
  return std::make_shared<const Keyring>(plan, std::vector<SecretVersions>(plan->needs.size()));
}

void Keyrings::load(const Borrower& borrower, Reply reply) {
  load(entry_for(*borrower), {borrower, std::move(reply)});
}

void Keyrings::load(Entry& entry, Waiter waiter) {
  entry.waiting.push_back(std::move(waiter));
  if (entry.waiting.size() == 1) ask(entry);
}

// In the name of the first who waits.
void Keyrings::ask(Entry& entry) {
  entry.is_stale = false;
  holder_.unseal(entry.waiting.front().borrower->sandbox->id,
                 {entry.plan->needs.begin(), entry.plan->needs.end()},
                 [this, &entry, plan = entry.plan](Result<std::vector<SecretVersions>> secrets) {
                   loop_.post([this, &entry, loaded = make_keyring(plan, std::move(secrets))] {
                     receive(entry, loaded);
                   });
                 });
}

void Keyrings::receive(Entry& entry, const Loaded& loaded) {
  const auto has_moved_on = [&entry](const Waiter& waiter) {
    return waiter.borrower->profile != entry.plan->profile ||
           !waiter.borrower->end_reason_at(wall_now()).empty();
  };
  std::vector<Waiter> answered;
  if (!loaded && has_moved_on(entry.waiting.front())) {
    // That refusal says nothing about the others who share the plan.
    for (Waiter& waiter : std::exchange(entry.waiting, {})) {
      (has_moved_on(waiter) ? answered : entry.waiting).push_back(std::move(waiter));
    }
  } else if (!entry.is_stale) {
    if (loaded) entry.keyring = *loaded;
    answered.swap(entry.waiting);
  }
  if (!entry.waiting.empty()) ask(entry);
  for (const Waiter& waiter : answered) waiter.reply(loaded);
}

void Keyrings::lease(const Borrower& borrower, Order order, Reply reply) {
  Entry& entry = entry_for(*borrower);
  const SecretRef lease = order.lease;
  std::vector<Waiter>& waiters = entry.leasing[lease];
  waiters.push_back({borrower, std::move(reply)});
  if (waiters.size() > 1) return;
  holder_.lease(std::move(order), [this, &entry, lease](const Result<>& leased) {
    loop_.post([this, &entry, lease, leased] { on_leased(entry, lease, leased); });
  });
}

// Only this keyring is borrowed anew. Others that share the lease have it for masking already.
void Keyrings::on_leased(Entry& entry, const SecretRef& lease, const Result<>& leased) {
  const auto asked = entry.leasing.extract(lease);
  if (leased) entry.is_stale = true;
  for (Waiter& waiter : asked.mapped()) {
    if (!leased) {
      waiter.reply(leased.error());
    } else {
      load(entry, std::move(waiter));
    }
  }
}

Keyrings::Entries::iterator Keyrings::drop(Entries::iterator entry) {
  if (!entry->second.is_awaited()) return entries_.erase(entry);
  entry->second.keyring.reset();
  entry->second.is_stale = true;
  return std::next(entry);
}

void Keyrings::drop_if(const std::function<bool(Entry&)>& is_due) {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    entry = is_due(entry->second) ? drop(entry) : std::next(entry);
  }
}

void Keyrings::forget_all() {
  drop_if([](const Entry&) { return true; });
}

void Keyrings::forget(const std::set<SecretRef>& secrets) {
  drop_if([&](const Entry& entry) { return entry.plan->needs_any(secrets); });
}

void Keyrings::forget(const Standing& standing) {
  if (const auto found = entries_.find(key_of(standing)); found != entries_.end()) drop(found);
}

void Keyrings::forget_soon(const Standing& standing) {
  const auto found = entries_.find(key_of(standing));
  if (found == entries_.end()) return;
  found->second.may_be_orphaned = true;
  if (!std::exchange(has_orphans_, true)) orphans_.start(kOrphanTime);
}

void Keyrings::drop_orphans() {
  has_orphans_ = false;
  drop_if([](Entry& entry) { return std::exchange(entry.may_be_orphaned, false); });
}

void Keyrings::drop_unused() {
  unused_.start(kRestTime);
  drop_if([](Entry& entry) { return !std::exchange(entry.was_used, false); });
}

}  // namespace exeat::gateway
