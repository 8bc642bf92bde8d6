#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "admin/api.h"
#include "base/byte_queue.h"
#include "gateway/relay/way_to_central.h"

namespace exeat::admin {

// A blocking connection to the central gateways' API. It is made at the first call, and again after
// a gateway has closed it.
class CentralClient : Pinned {
 public:
  using Way = std::shared_ptr<const gateway::WayToCentral>;
  // Blocks, and gives a socket to `central.api` with the way that it was made by.
  using Dial = std::function<Result<std::pair<UniqueFd, Way>>()>;

  explicit CentralClient(Dial dial) : dial_(std::move(dial)) {}

  // It sends the request at most once.
  Result<Answer> call(std::string_view method, std::string_view target, std::string_view body);
  bool is_connected() const { return static_cast<bool>(socket_); }

 private:
  Result<Answer> try_call(std::string_view method, std::string_view target, std::string_view body);
  Result<> connect();
  Result<> flush();
  // Adds to `unread_`.
  Result<> receive();

  Dial dial_;
  UniqueFd socket_;
  std::unique_ptr<tls::Session> session_;
  // The lines that every request has.
  Secret fields_;
  ByteQueue unsent_;
  ByteQueue unread_;
};

}  // namespace exeat::admin
