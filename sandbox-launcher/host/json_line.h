#pragma once

#include <optional>
#include <utility>

#include "base/byte_queue.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/result.h"

namespace exeat::launcher {

// A Unix socket that carries one JSON value on each line, and descriptors beside them.
class JsonLine {
 public:
  explicit JsonLine(UniqueFd socket) : socket_(std::move(socket)) {}
  static Result<std::pair<UniqueFd, UniqueFd>> socket_pair();

  // False if the other end has gone.
  bool send(const json::value& message, int fd = -1) const;
  // Reads what is there, waiting if nothing is. False if the other end has gone, or sent too much.
  bool fill();
  // What is no JSON comes as null.
  std::optional<json::value> take();
  // Absent if the other end has gone, or `deadline` has passed.
  std::optional<json::value> receive(std::optional<Instant> deadline = {});
  // The latest one that came.
  UniqueFd take_fd();

  int fd() const { return socket_.get(); }

 private:
  UniqueFd socket_;
  ByteQueue incoming_;
  UniqueFd passed_;
};

}  // namespace exeat::launcher
