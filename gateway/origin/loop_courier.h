#pragma once

#include <memory>
#include <thread>

#include "base/courier.h"
#include "gateway/net/event_loop.h"
#include "gateway/net/owned_set.h"
#include "gateway/origin/route.h"

namespace exeat::gateway {

class Trip;

// Makes exeat's own calls as it makes a sandbox's, so `origins` governs them too. It has a thread
// of its own, and must outlive every caller.
class LoopCourier final : public Courier {
 public:
  LoopCourier();
  ~LoopCourier() override;

  // Until the first, every call fails. `keys` must have stopped before this goes.
  void configure(KeyHolder& keys, std::shared_ptr<const config::Snapshot> config,
                 std::shared_ptr<const tls::OriginTrust> trust);
  // After `grace`, fails the calls that are left, and all later ones.
  void close(Duration grace);

  Result<CallAnswer> call(const Call& call) override;

 private:
  EventLoop loop_;
  // Used only on the thread.
  std::shared_ptr<Network> network_;
  OwnedSet<Trip> trips_;
  Timer closing_;
  std::thread thread_;
};

}  // namespace exeat::gateway
