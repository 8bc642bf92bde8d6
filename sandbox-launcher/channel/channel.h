#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/byte_queue.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/channel/protocol.h"

namespace exeat::launcher {

// Neither call blocks; each returns false once the other end has gone.
bool send_some(int socket, ByteQueue& outgoing);
bool receive_some(int socket, ByteQueue& incoming);

// For a request that has its process to itself, at either end.
class Channel {
 public:
  // No frame may take longer than `patience`, if there is one.
  Channel(UniqueFd socket, std::optional<Duration> patience, ByteQueue incoming = {})
      : socket_(std::move(socket)), patience_(patience), incoming_(std::move(incoming)) {}

  // May wait in the queue until the next flush() or receive().
  Result<> send(FrameType type, std::string_view payload = {});
  Result<> flush();
  Result<Frame> receive();
  // Fails with the agent's own words, unless the next frame is kDone.
  Result<> await_done();
  Result<> apply(const Settings& settings);

 private:
  // One wait, for bytes if `to_read` and else for room.
  Result<> wait(bool to_read, std::optional<Instant> deadline) const;
  std::optional<Instant> deadline() const;

  UniqueFd socket_;
  std::optional<Duration> patience_;
  ByteQueue incoming_;
  ByteQueue outgoing_;
};

// What to tell the operator of an agent that sent what it never would, or nothing for too long.
Error broke_the_rules(const Error& how);
Error stalled(Duration patience);
// Whether it is one of those, or that of a channel that was cut.
bool is_misconduct(const Error& error);
// The text of a kFailed frame, fit to print.
std::string words_in(const Frame& frame);

}  // namespace exeat::launcher
