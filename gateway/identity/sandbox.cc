#include "gateway/identity/sandbox.h"

#include <utility>

#include "base/ascii.h"
#include "base/digest.h"

namespace exeat::gateway {

bool Charge::set(uint64_t amount, uint64_t limit) {
  if (amount == amount_) return true;
  const uint64_t change = amount - amount_;  // Wraps when it shrinks, and so does the sum.
  const uint64_t total = meter_.fetch_add(change, std::memory_order_relaxed) + change;
  if (amount > amount_ && total > limit) {
    meter_.fetch_sub(change, std::memory_order_relaxed);
    return false;
  }
  amount_ = amount;
  return true;
}

void Sandbox::settle(policy::Marks marks) const {
  policy::Marks before = settled_marks;
  while (!settled_marks.compare_exchange_weak(before, before | marks)) {
  }
}

std::string_view Standing::end_reason_at(WallTime now) const {
  if (!end_reason.empty()) return end_reason;
  if (sandbox->is_condemned) return "revoked";
  return sandbox->expires && *sandbox->expires <= now ? "expired" : "";
}

std::vector<QuotaUse> quota_uses(const config::Profile& profile, const Budgets& budgets) {
  constexpr size_t kMost = 100;
  const WallTime now = wall_now();
  std::vector<QuotaUse> uses;
  const policy::Quotas* last = nullptr;
  const auto add = [&](const policy::QuotasPointer& quotas) {
    // A preset's rules stand together, and share theirs.
    if (!quotas || uses.size() >= kMost || std::exchange(last, quotas.get()) == quotas.get()) {
      return;
    }
    for (const policy::Quota& quota : quotas->each) {
      uses.push_back({&quota, quotas->owner, budgets.used(quota, now)});
    }
  };
  add(profile.limits.quotas);
  for (const policy::Rule& rule : profile.rules.rules()) add(rule.quotas);
  return uses;
}

std::string token_key(std::string_view token) { return sha256(token).hex(); }

std::string address_key(const SocketAddress& listener, const IpAddress& source) {
  return listener.to_string() + ' ' + source.to_string();
}

std::optional<SocketAddress> listener_in(std::string_view address_key) {
  return SocketAddress::parse(take_until(address_key, ' '));
}

std::string_view source_in(std::string_view address_key) {
  return address_key.substr(address_key.find(' ') + 1);
}

std::string claim_key(std::string_view issuer, std::string_view subject) {
  return fmt::format("{}\n{}", issuer, subject);
}

std::string_view issuer_in(std::string_view claim_key) { return take_until(claim_key, '\n'); }

std::string_view subject_in(std::string_view claim_key) {
  return claim_key.substr(claim_key.find('\n') + 1);
}

}  // namespace exeat::gateway
