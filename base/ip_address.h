#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace exeat {

class IpAddress {
 public:
  // 0.0.0.0
  IpAddress() = default;
  // 4 or 16 bytes, in network order. An IPv4-mapped IPv6 address becomes the IPv4 address.
  explicit IpAddress(std::span<const uint8_t> bytes);

  // A dotted quad, or IPv6 without brackets or zone.
  static std::optional<IpAddress> parse(std::string_view text);

  bool is_v4() const { return size_ == 4; }
  bool is_unspecified() const { return bytes_ == decltype(bytes_){}; }
  std::span<const uint8_t> bytes() const { return {bytes_.data(), size_}; }
  std::string to_string() const;

  auto operator<=>(const IpAddress&) const = default;

 private:
  uint8_t size_ = 4;
  std::array<uint8_t, 16> bytes_{};
};

struct IpRange {
  IpAddress first;
  size_t bits = 0;

  // "address/bits", or one address.
  static std::optional<IpRange> parse(std::string_view text);

  bool holds(const IpAddress& address) const;

  bool operator==(const IpRange&) const = default;
};

struct SocketAddress {
  IpAddress ip;
  uint16_t port = 0;

  // "192.0.2.1:443" or "[2001:db8::1]:443". Without a port, `port` is 0.
  static std::optional<SocketAddress> parse(std::string_view text);

  std::string to_string() const;
  auto operator<=>(const SocketAddress&) const = default;
};

}  // namespace exeat
