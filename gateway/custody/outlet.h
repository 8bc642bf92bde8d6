#pragma once

#include <span>
#include <stop_token>
#include <string>

#include "audit/files.h"
#include "config/snapshot.h"
#include "gateway/origin/loop_courier.h"
#include "vault/vault.h"

namespace exeat::gateway {

// Makes one sink's deliveries. Each blocks, and succeeds only once the receiver has taken it all.
// It has a courier of its own, so that it waits for no other sink, and outlives the workers.
class Outlet : Pinned {
 public:
  // Both must outlive it.
  Outlet(const config::Sink& sink, vault::Vault& vault);
  ~Outlet();

  // These two are for the control thread.
  void configure(std::shared_ptr<const config::Snapshot> config,
                 std::shared_ptr<const tls::OriginTrust> trust);
  // Fails the call that is under way, and all later ones.
  void close() { courier_.close(Duration::zero()); }

  // Says how many of them the receiver has refused for good.
  Result<uint64_t> deliver(std::span<const std::string> lines, const std::stop_token& stopping);
  Result<> deliver(const audit::Segment& segment, const std::string& gateway,
                   const std::stop_token& stopping);

  // How long the receiver has last asked us to stay away.
  Duration take_retry_after() { return std::exchange(retry_after_, {}); }

 private:
  using Variables = std::vector<std::pair<std::string, std::string_view>>;

  Result<Secret> secret(const std::string& name) const;
  Result<CallAnswer> post(std::string_view type, std::string_view body);
  Result<> pour(std::string bytes);
  Result<> run(int input, Variables variables, const std::stop_token& stopping) const;

  const config::Sink& sink_;
  vault::Vault& vault_;
  LoopCourier courier_;
  Duration retry_after_{};
};

}  // namespace exeat::gateway
