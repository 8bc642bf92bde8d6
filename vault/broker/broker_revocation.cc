// The end of the tokens that belong to one sandbox.
#include <algorithm>

#include "base/diagnostics.h"
#include "vault/broker/broker.h"
#include "vault/broker/providers.h"
#include "vault/broker/token_memory.h"

namespace exeat::vault {
namespace {

using namespace std::chrono_literals;

// Before each try. What is left after the last waits for the next start.
constexpr auto kPauses = std::to_array<Duration>({0s, 1s, 5s, 30s, 2min});

}  // namespace

Result<> Broker::resume(const std::function<bool(const std::string& sandbox)>& is_active) {
  const std::string of_a_sandbox = owner_of_tokens_for("");
  const std::vector<SecretInfo> stored = EXEAT_TRY(vault_.list());
  std::set<std::string> ended;
  for (const SecretInfo& each : stored) {
    if (!is_lease(each.ref)) continue;
    if (each.ref.owner.starts_with(of_a_sandbox)) {
      std::string sandbox = each.ref.owner.substr(of_a_sandbox.size());
      if (!is_active(sandbox)) ended.insert(std::move(sandbox));
    }
    const std::scoped_lock lock(mutex_);
    lease_at(each.ref);
  }
  for (const std::string& sandbox : ended) end_sandbox(sandbox);
  return {};
}

void Broker::end_sandbox(const std::string& sandbox) {
  const std::string owner = owner_of_tokens_for(sandbox);
  std::unique_lock lock(mutex_);
  const auto first = leases_.lower_bound({owner, ""});
  if (first == leases_.end() || first->first.first != owner) return;
  lock.unlock();
  run("revocations", sandbox, [this, sandbox](Minting& minting) { revoke_all(sandbox, minting); });
}

// Waits for a token that is on its way, or that would be left behind.
std::vector<SecretRef> Broker::give_up_leases_of(const std::string& owner) {
  std::vector<SecretRef> given_up;
  std::unique_lock lock(mutex_);
  while (true) {
    const auto next = leases_.lower_bound({owner, ""});
    if (next == leases_.end() || next->first.first != owner) return given_up;
    if (next->second.is_being_renewed()) {
      renewal_ended_.wait(lock);
    } else {
      given_up.push_back({next->first.second, owner});
      leases_.erase(next);
    }
  }
}

void Broker::revoke_all(const std::string& sandbox, Minting& minting) {
  const std::string owner = owner_of_tokens_for(sandbox);
  std::vector<SecretRef> left = give_up_leases_of(owner);
  for (const Duration pause : kPauses) {
    if (left.empty() || !pause_for(pause, minting.stopping())) break;
    std::erase_if(left, [&](const SecretRef& lease) { return revoke(lease, minting); });
  }
  if (!left.empty()) return;
  if (const Result<> removed = vault_.remove_owned_by(owner); !removed) {
    report(removed.error().message);
  }
}

// Whether none of its tokens is left that could be revoked.
bool Broker::revoke(const SecretRef& lease, Minting& minting) {
  const Result<std::vector<Remembered>> tokens = recall(vault_, lease, wall_now());
  if (!tokens) return false;
  bool is_done = true;
  for (const Remembered& token : *tokens) {
    const std::optional<Url> url = Url::parse(token.revoke_url);
    if (!url) continue;
    const Result<> revoked = revoke_github(*url, token.parts.front().reveal(), minting);
    is_done = is_done && revoked;
    record_or_report(
        {.action = revoked ? "revoked" : "failed",
         .name = lease.name,
         .sandbox = minting.sandbox(),
         .reason = revoked ? "" : "not revoked: " + clean(revoked.error(), minting).message});
  }
  return is_done;
}

}  // namespace exeat::vault
