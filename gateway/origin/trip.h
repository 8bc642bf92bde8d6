#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/courier.h"
#include "gateway/net/owned_set.h"
#include "gateway/origin/origin_connection.h"

namespace exeat::gateway {

// One call of exeat's own, on a connection of its own. It retires itself.
class Trip final : public Retirable, OriginConnection::Owner, StreamEvents {
 public:
  using Reply = std::function<void(Result<CallAnswer>)>;

  // Replies once, from the loop. `call` must last until then.
  Trip(std::shared_ptr<Network> network, OwnedSet<Trip>& trips, const Call& call, Reply reply);

  void give_up(std::string_view cause);

 private:
  void finish(Result<CallAnswer> outcome);
  void end_answer();
  void retire();

  void on_ready(OriginConnection& connection) override;
  void on_dial_failed(OriginConnection& connection, const Denial& denial) override;
  void on_capacity(OriginConnection& /*connection*/) override {}
  void on_gone(OriginConnection& /*connection*/) override { give_up("failed: the server hung up"); }

  void on_response(ResponseHead& head) override;
  void on_data(std::string_view bytes) override;
  void on_end(Fields& /*trailers*/) override { end_answer(); }
  void on_violation(const Violation& violation) override;
  void on_drained() override {}
  void on_reset(Reset reset) override;

  std::shared_ptr<Network> network_;
  OwnedSet<Trip>& trips_;
  const Call& call_;
  Duration patience_;
  Reply reply_;
  Route route_;
  OriginConnection connection_;
  Stream* stream_ = nullptr;
  CallAnswer answer_;
  std::string body_;
  Timer deadline_;
};

}  // namespace exeat::gateway
