#include "sandbox-launcher/command/session.h"

#include <algorithm>
#include <cassert>

#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/channel/shape.h"

namespace exeat::launcher {

Session::Session(const Command& command, uint64_t most_output) : output_room_(most_output) {
  command.put(to_agent_);
}

Result<> Session::advance() {
  while (wants_bytes()) {
    std::optional<Frame> frame = EXEAT_TRY(take_frame(from_agent_));
    if (!frame) break;
    EXEAT_TRY(take(std::move(*frame)));
  }
  return {};
}

Result<> Session::take(Frame frame) {
  if (frame.type == FrameType::kFailed && !has_started_) {
    // An honest agent can be out of memory or descriptors, so this is told as a shell would.
    take_output({FrameType::kErrors, fmt::format("exeat: {}\n", words_in(frame))});
    exit_status_ = kCannotRun;
    return {};
  }
  if ((frame.type == FrameType::kStarted) == std::exchange(has_started_, true)) {
    return unexpected(frame);
  }
  // Frames that say nothing could come without end, and no limit would see them.
  if (frame.type != FrameType::kStarted && frame.payload.empty()) return unexpected(frame);
  switch (frame.type) {
    case FrameType::kStarted: return {};
    case FrameType::kInputTaken: {
      const uint64_t taken = EXEAT_TRY(number_in(frame, input_under_way_));
      input_under_way_ -= taken;
      return taken > 0 ? Result<>() : unexpected(frame);
    }
    case FrameType::kOutput:
    case FrameType::kErrors: take_output(std::move(frame)); return {};
    case FrameType::kLimit: {
      const auto* const known = std::ranges::find(kGuestLimits, frame.payload);
      if (known == kGuestLimits.end() || ++limits_heard_ > kGuestLimits.size()) {
        return unexpected(frame);
      }
      if (limit_.empty()) limit_ = *known;
      return {};
    }
    case FrameType::kExit:
      exit_status_ = static_cast<int>(EXEAT_TRY(number_in(frame, UINT8_MAX)));
      return {};
    default: return unexpected(frame);
  }
}

void Session::take_output(Frame frame) {
  has_overflowed_ = frame.payload.size() > output_room_;
  if (has_overflowed_) frame.payload.resize(output_room_);
  output_room_ -= frame.payload.size();
  const bool is_output = frame.type == FrameType::kOutput;
  Tally& tally = tallies_.at(is_output ? 0 : 1);
  tally.bytes += frame.payload.size();
  tally.digest.add(frame.payload);
  const bool is_closed = is_output ? output_closed_ : errors_closed_;
  if (!is_closed && !frame.payload.empty()) pending_ = std::move(frame);
  pending_consumed_ = 0;
}

size_t Session::input_room() const {
  // The queue counts too, as an agent may claim to have taken what it never read.
  if (input_ended_ || to_agent_.size() >= kChunkSize) return 0;
  return std::min(kChunkSize, kInputWindow - input_under_way_);
}

void Session::send_input(std::string_view bytes) {
  assert(bytes.size() <= input_room());
  input_under_way_ += bytes.size();
  put_frame(to_agent_, FrameType::kInput, bytes);
}

void Session::end_input() {
  input_ended_ = true;
  put_frame(to_agent_, FrameType::kInputEnd);
}

std::optional<Session::Output> Session::output() const {
  if (!pending_) return std::nullopt;
  return Output{.stream = pending_->type == FrameType::kOutput ? Stream::kOutput : Stream::kErrors,
                .bytes = std::string_view(pending_->payload).substr(pending_consumed_)};
}

void Session::consume_output(size_t count) {
  pending_consumed_ += count;
  if (pending_ && pending_consumed_ >= pending_->payload.size()) pending_.reset();
}

void Session::close_output() {
  if (!pending_) return;
  const bool is_output = pending_->type == FrameType::kOutput;
  (is_output ? output_closed_ : errors_closed_) = true;
  put_frame(to_agent_, is_output ? FrameType::kOutputClosed : FrameType::kErrorsClosed);
  pending_.reset();
}

}  // namespace exeat::launcher
