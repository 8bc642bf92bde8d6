#include "gateway/origin/pools.h"

namespace exeat::gateway {

void Pools::use(std::shared_ptr<Network> network) {
  network_ = std::move(network);
  for (const auto& [key, pool] : std::exchange(current_, {})) pool->shut_down();
}

Pool& Pools::pool_for(const Route& route, const config::Limits& limits) {
  key_.assign(route.sandbox->id)
      .append(route.private_addresses ? "+" : "-")
      .append(1, static_cast<char>(route.protocol))
      .append(scheme_name(route.scheme))
      .append(std::to_string(route.authority.port))
      .append(" ")
      .append(route.authority.host.text());
  if (route.identity) key_.append(" ").append(route.identity->fingerprint);
  Pool*& pool = current_[key_];
  if (pool != nullptr) return *pool;

  const auto on_unused = [this, key = key_](Pool& unused) {
    const auto entry = current_.find(key);
    if (entry != current_.end() && entry->second == &unused) current_.erase(entry);
    pools_.retire(unused);
  };
  pool = &pools_.add(std::make_unique<Pool>(network_, route, limits.requests, on_unused));
  return *pool;
}

void Pools::shut_down_pools_of(const Sandbox& sandbox) {
  std::erase_if(current_, [&sandbox](const auto& entry) {
    if (!entry.first.starts_with(sandbox.id)) return false;
    entry.second->shut_down();
    return true;
  });
}

}  // namespace exeat::gateway
