#include "inspect/model/deflate_tail.h"

#include <algorithm>

namespace exeat::inspect::model {
namespace {

// A flush ends with the lengths of an empty stored block.
constexpr uint32_t kFlushMarker = 0x0000FFFF;
constexpr size_t kMaxStoredBytes = UINT16_MAX;

void append_stored_block(std::string& out, std::string_view text) {
  out += '\0';
  for (const size_t length : {text.size(), ~text.size()}) {
    out += static_cast<char>(length & 0xFFU);
    out += static_cast<char>((length >> 8U) & 0xFFU);
  }
  out += text;
}

}  // namespace

void DeflateTail::follow(std::string_view bytes) {
  header_ = {};
  for (const char byte : bytes.substr(bytes.size() - std::min(bytes.size(), sizeof last_four_))) {
    last_four_ = (last_four_ << 8U) | static_cast<uint8_t>(byte);
  }
}

std::string DeflateTail::continue_with(std::string_view text) const {
  if (text.empty() || (header_.empty() && last_four_ != kFlushMarker)) return {};
  std::string out(header_);
  for (size_t at = 0; at < text.size(); at += kMaxStoredBytes) {
    append_stored_block(out, text.substr(at, kMaxStoredBytes));
  }
  append_stored_block(out, {});  // Some decoders give out nothing before a flush.
  return out;
}

}  // namespace exeat::inspect::model
