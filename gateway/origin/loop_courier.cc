#include "gateway/origin/loop_courier.h"

#include <future>

#include "gateway/origin/pour.h"
#include "gateway/origin/trip.h"

namespace exeat::gateway {

LoopCourier::LoopCourier(vault::Vault& vault)
    : vault_(vault), trips_(loop_), pours_(loop_), closing_(loop_, [this] {
        constexpr std::string_view kCause = "was cut short by the gateway's end";
        network_.reset();
        for (Trip* const trip : trips_.members()) trip->give_up(kCause);
        for (Pour* const pour : pours_.members()) pour->give_up(kCause);
      }) {}

LoopCourier::~LoopCourier() {
  loop_.stop();
  if (thread_.joinable()) thread_.join();
  loop_.delete_retired();
}

void LoopCourier::configure(std::shared_ptr<const config::Snapshot> config,
                            std::shared_ptr<const tls::OriginTrust> trust) {
  loop_.post([this, config = std::move(config), trust = std::move(trust)] {
    const auto password = [this](const std::string& secret, const auto& reply) {
      reply(vault_.unseal({secret}));
    };
    network_ = std::make_shared<Network>(loop_, password, config, trust);
  });
  if (!thread_.joinable()) thread_ = std::thread([this] { loop_.run(); });
}

void LoopCourier::close(Duration grace) {
  loop_.post([this, grace] { closing_.start(grace); });
}

template <typename T, typename Errand, typename Order>
Result<T> LoopCourier::wait_for(OwnedSet<Errand>& errands, const Order& order) {
  if (!thread_.joinable()) return fail("no gateway is running");
  const auto done = std::make_shared<std::promise<Result<T>>>();
  std::future<Result<T>> answer = done->get_future();
  loop_.post([this, &errands, &order, done] {
    const auto reply = [done](Result<T> outcome) { done->set_value(std::move(outcome)); };
    if (!network_) return reply(fail("the gateway is shutting down"));
    errands.add(std::make_unique<Errand>(network_, errands, order, reply));
  });
  return answer.get();
}

Result<CallAnswer> LoopCourier::call(const Call& call) {
  return wait_for<CallAnswer>(trips_, call);
}

Result<> LoopCourier::pour(const Consignment& consignment) {
  return wait_for<void>(pours_, consignment);
}

}  // namespace exeat::gateway
