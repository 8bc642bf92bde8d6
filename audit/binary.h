#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Numbers in binary files and messages. A varint is as in Protocol Buffers.
namespace exeat::audit {

inline void append_varint(std::string& out, uint64_t number) {
  for (; number >= 0x80U; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

inline std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80U) return number;
  }
  return std::nullopt;
}

// The lowest byte first.
inline void append_fixed(std::string& out, uint64_t number, size_t width) {
  for (size_t i = 0; i < width; ++i) out += static_cast<char>(number >> (8 * i));
}

inline uint64_t fixed_number(std::string_view bytes) {
  uint64_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    number |= uint64_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  }
  return number;
}

}  // namespace exeat::audit
