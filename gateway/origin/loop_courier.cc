#include "gateway/origin/loop_courier.h"

#include <future>

#include "gateway/origin/trip.h"

namespace exeat::gateway {

LoopCourier::LoopCourier()
    : trips_(loop_), closing_(loop_, [this] {
        network_.reset();
        for (Trip* const trip : trips_.members()) {
          trip->give_up("was cut short by the gateway's end");
        }
      }) {}

LoopCourier::~LoopCourier() {
  loop_.stop();
  if (thread_.joinable()) thread_.join();
  loop_.delete_retired();
}

void LoopCourier::configure(KeyHolder& keys, std::shared_ptr<const config::Snapshot> config,
                            std::shared_ptr<const tls::OriginTrust> trust) {
  loop_.post([this, &keys, config = std::move(config), trust = std::move(trust)] {
    network_ = std::make_shared<Network>(loop_, keys, config, trust);
  });
  if (!thread_.joinable()) thread_ = std::thread([this] { loop_.run(); });
}

void LoopCourier::close(Duration grace) {
  loop_.post([this, grace] { closing_.start(grace); });
}

Result<CallAnswer> LoopCourier::call(const Call& call) {
  if (!thread_.joinable()) return fail("no gateway is running");
  const auto done = std::make_shared<std::promise<Result<CallAnswer>>>();
  std::future<Result<CallAnswer>> answer = done->get_future();
  loop_.post([this, &call, done] {
    const auto reply = [done](Result<CallAnswer> outcome) { done->set_value(std::move(outcome)); };
    if (!network_) return reply(fail("the gateway is shutting down"));
    trips_.add(std::make_unique<Trip>(network_, trips_, call, reply));
  });
  return answer.get();
}

}  // namespace exeat::gateway
