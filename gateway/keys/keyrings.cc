#include "gateway/keys/keyrings.h"

#include <utility>

namespace exeat::gateway {
namespace {

// Users and sandboxes come and go, so one that has rested for this long is borrowed anew.
constexpr std::chrono::minutes kRestTime{10};

Keyrings::Loaded make_keyring(const std::shared_ptr<const Plan>& plan,
                              Result<std::vector<SecretVersions>> secrets) {
  if (!secrets) return secrets.error();
  return std::make_shared<const Keyring>(plan, std::move(*secrets));
}

}  // namespace

Keyrings::Keyrings(EventLoop& loop, KeyHolder& holder)
    : loop_(loop), holder_(holder), unused_(loop, [this] { drop_unused(); }) {
  unused_.start(kRestTime);
}

Keyrings::Key Keyrings::key_of(const Standing& standing) {
  return {standing.profile.get(), Plan::user_of(standing), Plan::sandbox_of(standing)};
}

std::shared_ptr<const Keyring> Keyrings::find(const Standing& standing) {
  const auto found = entries_.find(key_of(standing));
  if (found == entries_.end()) return nullptr;
  found->second.was_used = true;
  return found->second.keyring;
}

Keyrings::Entry& Keyrings::entry_for(const Standing& standing) {
  if (const auto found = entries_.find(key_of(standing)); found != entries_.end()) {
    return found->second;
  }
  const auto plan = std::make_shared<const Plan>(standing);
  return entries_[{plan->profile.get(), plan->user, plan->sandbox}] = {.plan = plan};
}

void Keyrings::load(const Standing& standing, Reply reply) {
  load(entry_for(standing), std::move(reply));
}

void Keyrings::load(Entry& entry, Reply reply) {
  entry.waiting.push_back(std::move(reply));
  if (entry.waiting.size() == 1) ask(entry);
}

void Keyrings::ask(Entry& entry) {
  entry.is_stale = false;
  const auto receive = [this, &entry](const Loaded& loaded) {
    if (entry.is_stale) return ask(entry);
    if (loaded) entry.keyring = *loaded;
    for (const Reply& reply : std::exchange(entry.waiting, {})) reply(loaded);
  };
  holder_.unseal(
      {entry.plan->needs.begin(), entry.plan->needs.end()},
      [this, receive, plan = entry.plan](Result<std::vector<SecretVersions>> secrets) {
        loop_.post([receive, loaded = make_keyring(plan, std::move(secrets))] { receive(loaded); });
      });
}

void Keyrings::lease(const Standing& standing, Order order, Reply reply) {
  Entry& entry = entry_for(standing);
  const SecretRef lease = order.lease;
  std::vector<Reply>& replies = entry.leasing[lease];
  replies.push_back(std::move(reply));
  if (replies.size() > 1) return;
  holder_.lease(std::move(order), [this, &entry, lease](const Result<>& leased) {
    loop_.post([this, &entry, lease, leased] { on_leased(entry, lease, leased); });
  });
}

// Only this keyring is borrowed anew. Others that share the lease have it for masking already.
void Keyrings::on_leased(Entry& entry, const SecretRef& lease, const Result<>& leased) {
  const auto asked = entry.leasing.extract(lease);
  if (leased) entry.is_stale = true;
  for (Reply& reply : asked.mapped()) {
    if (!leased) {
      reply(leased.error());
    } else {
      load(entry, std::move(reply));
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

void Keyrings::drop_unused() {
  unused_.start(kRestTime);
  drop_if([](Entry& entry) { return !std::exchange(entry.was_used, false); });
}

}  // namespace exeat::gateway
