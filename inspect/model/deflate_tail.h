#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace exeat::inspect::model {

constexpr std::string_view kGzipHeader{"\x1F\x8B\x08\0\0\0\0\0\0\xFF", 10};
constexpr std::string_view kZlibHeader = "\x78\x01";

// Adds text to a deflate stream that someone else has compressed. That takes no compressor where
// the stream has just been flushed, since a stored block can follow.
class DeflateTail {
 public:
  explicit DeflateTail(std::string_view header) : header_(header) {}

  // Takes every byte of the stream so far.
  void follow(std::string_view bytes);
  // Empty if the stream cannot be continued. It is left unfinished.
  std::string continue_with(std::string_view text) const;

 private:
  std::string_view header_;  // Until the stream has its own.
  uint32_t last_four_ = UINT32_MAX;
};

}  // namespace exeat::inspect::model
