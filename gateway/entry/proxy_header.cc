#include "gateway/entry/proxy_header.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"

namespace exeat::gateway {
namespace {

constexpr std::string_view kTextStart = "PROXY ";
constexpr size_t kMaxTextBytes = 107;
constexpr std::string_view kBinaryStart{"\r\n\r\n\0\r\nQUIT\n", 12};
constexpr size_t kFixedBytes = 16;
// The version and the command; the family and the transport.
constexpr uint8_t kLocalCommand = 0x20;
constexpr uint8_t kProxyCommand = 0x21;
constexpr uint8_t kTcpOver4 = 0x11;
constexpr uint8_t kTcpOver6 = 0x21;
constexpr size_t kPortsBytes = 4;

using MaybeHeader = Result<std::optional<ProxyHeader>>;

Error malformed_header() { return fail("the PROXY header is malformed"); }

bool may_start_with(std::string_view bytes, std::string_view start) {
  return start.starts_with(bytes.substr(0, start.size()));
}

MaybeHeader read_text_header(std::string_view bytes) {
  const size_t end = bytes.substr(0, kMaxTextBytes).find("\r\n");
  if (end == std::string_view::npos) {
    return bytes.size() < kMaxTextBytes ? MaybeHeader(std::nullopt) : malformed_header();
  }
  ProxyHeader header{.size = end + 2};
  std::string_view rest = bytes.substr(kTextStart.size(), end - kTextStart.size());
  const std::string_view family = take_until(rest, ' ');
  if (family == "UNKNOWN") return header;
  if (family != "TCP4" && family != "TCP6") return malformed_header();
  for (std::optional<IpAddress>* const address : {&header.source, &header.destination}) {
    const std::string_view text = take_until(rest, ' ');
    *address = IpAddress::parse(text);
    const bool is_v6 = text.find(':') != std::string_view::npos;
    if (!*address || is_v6 != (family == "TCP6")) return malformed_header();
  }
  const std::string_view source_port = take_until(rest, ' ');
  for (const std::string_view port : {source_port, rest}) {
    if (parse_decimal(port).value_or(UINT64_MAX) > UINT16_MAX) return malformed_header();
  }
  return header;
}

template <size_t kSize>
MaybeHeader with_addresses(ProxyHeader header, std::string_view bytes) {
  if (bytes.size() < (2 * kSize) + kPortsBytes) return malformed_header();
  for (std::optional<IpAddress>* const address : {&header.source, &header.destination}) {
    std::array<uint8_t, kSize> octets{};
    std::copy_n(bytes.begin(), kSize, octets.begin());
    bytes.remove_prefix(kSize);
    *address = IpAddress(octets);
  }
  return header;
}

// What follows the addresses is passed over.
MaybeHeader read_binary_header(std::string_view bytes) {
  if (bytes.size() < kFixedBytes) return std::nullopt;
  const auto byte = [bytes](size_t at) { return static_cast<uint8_t>(bytes[at]); };
  const uint8_t command = byte(12);
  if (command != kLocalCommand && command != kProxyCommand) return malformed_header();
  const size_t length = (size_t{byte(14)} << 8U) | byte(15);
  if (bytes.size() < kFixedBytes + length) return std::nullopt;
  const ProxyHeader header{.size = kFixedBytes + length};
  const std::string_view addresses = bytes.substr(kFixedBytes, length);
  if (command == kProxyCommand && byte(13) == kTcpOver4) {
    return with_addresses<4>(header, addresses);
  }
  if (command == kProxyCommand && byte(13) == kTcpOver6) {
    return with_addresses<16>(header, addresses);
  }
  return header;
}

}  // namespace

Result<std::optional<ProxyHeader>> read_proxy_header(std::string_view bytes) {
  if (may_start_with(bytes, kTextStart)) return read_text_header(bytes);
  if (may_start_with(bytes, kBinaryStart)) return read_binary_header(bytes);
  return fail("a balancer named in `proxy_protocol` sent no PROXY header");
}

}  // namespace exeat::gateway
