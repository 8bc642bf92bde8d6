#include "gateway/channel/frame.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/unix_socket.h"

namespace exeat::gateway {
namespace {

// In this machine's byte order.
using FrameSize = uint32_t;
constexpr size_t kUsualBufferBytes = size_t{64} << 10U;

}  // namespace

bool send_frame(int socket, std::string_view head, std::string_view body,
                const std::vector<int>& descriptors) {
  if (head.size() + body.size() > kMaxFrameBytes) return false;
  const auto size = static_cast<FrameSize>(head.size() + body.size());
  std::array<std::string_view, 3> parts{
      std::string_view(reinterpret_cast<const char*>(&size), sizeof size), head, body};
  std::span<const int> unsent = descriptors;
  while (std::ranges::any_of(parts, [](std::string_view part) { return !part.empty(); })) {
    const ssize_t sent = send_with_fds(socket, parts, unsent);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return false;
    unsent = {};
    auto left = static_cast<size_t>(sent);
    for (std::string_view& part : parts) {
      const size_t taken = std::min(left, part.size());
      part.remove_prefix(taken);
      left -= taken;
    }
  }
  return true;
}

FrameReader::FrameReader(int socket, Descriptors descriptors)
    : socket_(socket), takes_descriptors_(descriptors == Descriptors::kTake) {}

std::optional<std::string_view> FrameReader::next() {
  wipe(buffer_.reveal_for_writing().subspan(begin_, next_ - begin_));
  begin_ = next_;
  if (begin_ == end_) {
    begin_ = next_ = end_ = 0;
    if (buffer_.size() != kUsualBufferBytes) buffer_ = Secret::zeroed(kUsualBufferBytes);
  }
  FrameSize size = 0;
  if (!fill(sizeof size)) return std::nullopt;
  std::memcpy(&size, &buffer_.reveal()[begin_], sizeof size);
  if (size > kMaxFrameBytes || !fill(sizeof size + size)) return std::nullopt;
  next_ = begin_ + sizeof size + size;
  return buffer_.reveal().substr(begin_ + sizeof size, size);
}

// The kernel ends a read with the bytes that brought descriptors, so they are the last frame's.
std::vector<UniqueFd> FrameReader::take_descriptors() {
  return next_ == end_ ? std::exchange(descriptors_, {}) : std::vector<UniqueFd>();
}

bool FrameReader::fill(size_t wanted) {
  if (begin_ + wanted > buffer_.size()) {
    Secret other = Secret::zeroed(std::max(wanted, kUsualBufferBytes));
    std::ranges::copy(buffer_.reveal().substr(begin_, end_ - begin_),
                      other.reveal_for_writing().begin());
    buffer_ = std::move(other);
    end_ -= begin_;
    begin_ = next_ = 0;
  }
  while (end_ < begin_ + wanted) {
    std::span<char> room = buffer_.reveal_for_writing().subspan(end_);
    // With descriptors in hand it reads no further than their frame.
    if (!descriptors_.empty()) room = room.first(begin_ + wanted - end_);
    const ssize_t count = takes_descriptors_ ? receive_with_fds(socket_, room, descriptors_)
                                             : recv(socket_, room.data(), room.size(), 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    end_ += static_cast<size_t>(count);
  }
  return true;
}

}  // namespace exeat::gateway
