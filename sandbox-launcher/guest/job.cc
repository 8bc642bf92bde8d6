#include "sandbox-launcher/guest/job.h"

#include <unistd.h>

#include <array>
#include <cstdint>

#include "base/clock.h"

namespace exeat::launcher::guest {
namespace {

// The most that a command can have left in its two pipes.
constexpr size_t kMostUnread = size_t{2} << 20U;

}  // namespace

Result<> Job::obey(const Frame& frame) {
  switch (frame.type) {
    case FrameType::kInput: input_.append(frame.payload); break;
    case FrameType::kInputEnd: input_ended_ = true; break;
    case FrameType::kSignal:
      send_signal(static_cast<int>(EXEAT_TRY(number_in(frame, NSIG))));
      break;
    case FrameType::kResize: resize_terminal(child_.output.get(), EXEAT_TRY(size_in(frame))); break;
    case FrameType::kOutputClosed: child_.output.reset(); break;
    case FrameType::kErrorsClosed: child_.errors.reset(); break;
    default: return unexpected(frame);
  }
  return {};
}

void Job::watch(Poller& poller) const {
  if (!input_.empty()) poller.watch_writable(child_.input.get());
  if (is_heard_ && outgoing_.size() >= kChunkSize) return;
  poller.watch_readable(child_.output.get());
  poller.watch_readable(child_.errors.get());
  if (is_heard_ && status_) poller.wake_at(Instant::clock::now());
}

void Job::handle(const Poller& poller) {
  feed_input();
  if (poller.readable(child_.output.get())) forward(child_.output, FrameType::kOutput);
  if (poller.readable(child_.errors.get())) forward(child_.errors, FrameType::kErrors);
  if (is_heard_ && status_) report_exit_once_drained();
}

void Job::note_limits(const Guard::Counts& counts) {
  for (size_t i = 0; is_heard_ && i < counts.size(); ++i) {
    if (counts[i] <= counts_[i]) continue;
    put_frame(outgoing_, FrameType::kLimit, kGuestLimits[i]);
    counts_[i] = UINT64_MAX;
  }
}

void Job::let_go() {
  is_heard_ = false;
  input_.clear();
  child_.input.reset();
}

void Job::send_signal(int signal) const {
  if (status_) return;
  // A request to stop is for the whole job, as from a terminal. Just after the fork it has no
  // group.
  const bool for_group = signal != SIGUSR1 && signal != SIGUSR2;
  if (!for_group || kill(-child_.pid, signal) != 0) kill(child_.pid, signal);
}

void Job::feed_input() {
  if (!child_.input) return;
  if (!input_.empty()) {
    const ssize_t count = write(child_.input.get(), input_.view().data(), input_.size());
    if (count < 0 && !can_retry()) child_.input.reset();
    if (count <= 0) return;
    input_.consume(count);
    put_number(outgoing_, FrameType::kInputTaken, count);
  }
  if (input_.empty() && input_ended_) child_.input.reset();
}

bool Job::forward(UniqueFd& stream, FrameType type) {
  if (!stream) return false;
  std::array<char, kChunkSize> chunk;
  const ssize_t count = read(stream.get(), chunk.data(), chunk.size());
  if (count <= 0) {
    if (count == 0 || !can_retry()) stream.reset();
    return false;
  }
  if (is_heard_) put_frame(outgoing_, type, {chunk.data(), static_cast<size_t>(count)});
  if (status_) forwarded_since_exit_ += count;
  return true;
}

void Job::report_exit_once_drained() {
  if (outgoing_.size() >= kChunkSize) return;
  const bool had_output = forward(child_.output, FrameType::kOutput);
  const bool had_errors = forward(child_.errors, FrameType::kErrors);
  if ((had_output || had_errors) && forwarded_since_exit_ < kMostUnread) return;
  put_number(outgoing_, FrameType::kExit, *status_);
  let_go();
}

}  // namespace exeat::launcher::guest
