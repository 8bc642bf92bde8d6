#pragma once

#include <memory>
#include <thread>

#include "base/courier.h"
#include "gateway/net/event_loop.h"
#include "gateway/net/owned_set.h"
#include "gateway/origin/route.h"
#include "vault/vault.h"

namespace exeat::gateway {

struct Consignment;
class Pour;
class Trip;

// Makes exeat's own calls as it makes a sandbox's, so `origins` governs them too. It has a thread
// of its own, and must outlive every caller.
class LoopCourier final : public Courier {
 public:
  explicit LoopCourier(vault::Vault& vault);
  ~LoopCourier() override;

  // Until the first, every call fails.
  void configure(std::shared_ptr<const config::Snapshot> config,
                 std::shared_ptr<const tls::OriginTrust> trust);
  // After `grace`, fails the calls that are left, and all later ones.
  void close(Duration grace);

  Result<CallAnswer> call(const Call& call) override;
  // Blocks likewise, until the receiver has read it all.
  Result<> pour(const Consignment& consignment);

 private:
  template <typename T, typename Errand, typename Order>
  Result<T> wait_for(OwnedSet<Errand>& errands, const Order& order);

  vault::Vault& vault_;
  EventLoop loop_;
  // Used only on the thread.
  std::shared_ptr<Network> network_;
  OwnedSet<Trip> trips_;
  OwnedSet<Pour> pours_;
  Timer closing_;
  std::thread thread_;
};

}  // namespace exeat::gateway
