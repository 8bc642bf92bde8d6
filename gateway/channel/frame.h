#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/secret.h"

// Messages on a Unix stream socket that blocks.
namespace exeat::gateway {

// Two captured bodies at their limit must fit, and so must the largest config.
constexpr size_t kMaxFrameBytes = size_t{128} << 20U;

// False if the other side has gone.
bool send_frame(int socket, std::string_view head, std::string_view body = {},
                const std::vector<int>& descriptors = {});

// It reads ahead, so a small frame takes one call to the kernel.
class FrameReader {
 public:
  // What the traffic process passes is dropped unseen.
  enum class Descriptors : uint8_t { kTake, kDrop };

  FrameReader(int socket, Descriptors descriptors);

  // Valid until the next call, which wipes it. Absent at the end, and after one that is too large.
  std::optional<std::string_view> next();
  // Those that came with that frame.
  std::vector<UniqueFd> take_descriptors();

 private:
  bool fill(size_t wanted);

  int socket_;
  bool takes_descriptors_;
  Secret buffer_;
  // What has been read lies before `end_`, and the frame that was given out before `next_`.
  size_t begin_ = 0;
  size_t next_ = 0;
  size_t end_ = 0;
  std::vector<UniqueFd> descriptors_;
};

}  // namespace exeat::gateway
