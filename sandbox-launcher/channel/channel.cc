#include "sandbox-launcher/channel/channel.h"

#include <sys/socket.h>

#include <array>

#include "base/text.h"
#include "sandbox-launcher/channel/poller.h"

namespace exeat::launcher {
namespace {

constexpr size_t kMaxWords = 300;
constexpr std::string_view kBroke = "the sandbox broke the rules of its control channel";
constexpr std::string_view kStalled = "the sandbox has not answered for";

Error cut_off() {
  return fail(
      "the sandbox cut its control channel; see whether it still runs with: exeat sandbox list");
}

}  // namespace

bool send_some(int socket, ByteQueue& outgoing) {
  const ssize_t count =
      send(socket, outgoing.view().data(), outgoing.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0) return can_retry();
  outgoing.consume(count);
  return true;
}

bool receive_some(int socket, ByteQueue& incoming) {
  std::array<char, kChunkSize> chunk;
  const ssize_t count = recv(socket, chunk.data(), chunk.size(), MSG_DONTWAIT);
  if (count < 0) return can_retry();
  incoming.append({chunk.data(), static_cast<size_t>(count)});
  return count > 0;
}

Result<> Channel::send(FrameType type, std::string_view payload) {
  put_frame(outgoing_, type, payload);
  return outgoing_.size() < kChunkSize ? Result<>() : flush();
}

Result<> Channel::flush() {
  const std::optional<Instant> until = deadline();
  while (!outgoing_.empty()) {
    EXEAT_TRY(wait(false, until));
    if (!send_some(socket_.get(), outgoing_)) return cut_off();
  }
  return {};
}

Result<Frame> Channel::receive() {
  EXEAT_TRY(flush());
  const std::optional<Instant> until = deadline();
  while (true) {
    Result<std::optional<Frame>> frame = take_frame(incoming_);
    if (!frame) return broke_the_rules(frame.error());
    if (*frame) return std::move(**frame);
    EXEAT_TRY(wait(true, until));
    if (!receive_some(socket_.get(), incoming_)) return cut_off();
  }
}

Result<> Channel::await_done() {
  const Frame frame = EXEAT_TRY(receive());
  if (frame.type == FrameType::kDone) return {};
  if (frame.type != FrameType::kFailed) return broke_the_rules(unexpected(frame));
  return fail("the sandbox says \"{}\"; check its image, and that its disk has room",
              words_in(frame));
}

Result<> Channel::apply(const Settings& settings) {
  settings.put(outgoing_);
  return await_done();
}

Result<> Channel::wait(bool to_read, std::optional<Instant> deadline) const {
  if (has_passed(deadline)) return stalled(*patience_);
  Poller poller;
  if (to_read) {
    poller.watch_readable(socket_.get());
  } else {
    poller.watch_writable(socket_.get());
  }
  poller.wake_at(deadline);
  poller.wait();
  return {};
}

std::optional<Instant> Channel::deadline() const { return after(patience_); }

Error broke_the_rules(const Error& how) {
  return fail("{} ({}); do not trust what ran in it", kBroke, how.message);
}

Error stalled(Duration patience) {
  return fail("{} {}; remove it, or on a busy machine raise sandbox.patience", kStalled,
              format_duration(patience));
}

bool is_misconduct(const Error& error) {
  const std::string_view words = error.message;
  return words == cut_off().message || words.starts_with(kBroke) || words.starts_with(kStalled);
}

std::string words_in(const Frame& frame) { return printable(frame.payload.substr(0, kMaxWords)); }

}  // namespace exeat::launcher
