#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/byte_queue.h"
#include "base/digest.h"
#include "base/result.h"
#include "sandbox-launcher/channel/protocol.h"

namespace exeat::launcher {

// The host's end of a command's channel, without I/O. Root in the guest can speak for the
// agent, so all that it can do here is write output and name an exit status, in bounded memory.
class Session {
 public:
  enum class Stream : uint8_t { kOutput, kErrors };

  struct Output {
    Stream stream{};
    std::string_view bytes;
  };

  // Of one stream, as far as it was taken in.
  struct Tally {
    uint64_t bytes = 0;
    Sha256Stream digest;
  };

  // Output past `most_output`, of both streams together, is dropped.
  explicit Session(const Command& command, uint64_t most_output = UINT64_MAX);

  ByteQueue& to_agent() { return to_agent_; }
  // Add to it only while wants_bytes(), and then call advance().
  ByteQueue& from_agent() { return from_agent_; }
  bool wants_bytes() const { return !pending_ && !exit_status_ && !has_overflowed_; }
  // Takes in frames until one has output to write. After an error the session is of no more use.
  Result<> advance();

  // How much send_input() takes now.
  size_t input_room() const;
  void send_input(std::string_view bytes);
  void end_input();
  void send_signal(int signal) { put_number(to_agent_, FrameType::kSignal, signal); }
  void resize(WindowSize size) { put_size(to_agent_, FrameType::kResize, size); }

  // Valid until the session next changes. After either call below, call advance().
  std::optional<Output> output() const;
  void consume_output(size_t count);
  // Nobody reads the stream of output() any more, so the command gets a broken pipe.
  void close_output();

  // Present once the command has ended and all its output is consumed.
  std::optional<int> exit_status() const { return pending_ ? std::nullopt : exit_status_; }

  bool has_started() const { return has_started_; }
  // Once all that fits the limit is consumed.
  bool has_overflowed() const { return has_overflowed_ && !pending_; }
  // The first of kGuestLimits that the agent says the command has met; else empty.
  std::string_view limit() const { return limit_; }
  const Tally& tally(Stream stream) const { return tallies_.at(static_cast<size_t>(stream)); }

 private:
  Result<> take(Frame frame);
  void take_output(Frame frame);

  ByteQueue to_agent_;
  ByteQueue from_agent_;
  size_t input_under_way_ = 0;
  bool input_ended_ = false;
  std::optional<Frame> pending_;
  size_t pending_consumed_ = 0;
  bool output_closed_ = false;
  bool errors_closed_ = false;
  std::optional<int> exit_status_;
  bool has_started_ = false;
  uint64_t output_room_;
  bool has_overflowed_ = false;
  std::string_view limit_;
  size_t limits_heard_ = 0;
  std::array<Tally, 2> tallies_;
};

}  // namespace exeat::launcher
