#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/ip_address.h"
#include "base/result.h"

namespace exeat::gateway {

// What a balancer sends ahead of a connection, in version 1 or 2 of HAProxy's PROXY protocol.
struct ProxyHeader {
  size_t size = 0;
  // Both are absent if the connection is the balancer's own, or not of TCP over IP.
  std::optional<IpAddress> source;
  std::optional<IpAddress> destination;
};

// From the start of `bytes`. Absent while it may yet become one.
Result<std::optional<ProxyHeader>> read_proxy_header(std::string_view bytes);

}  // namespace exeat::gateway
