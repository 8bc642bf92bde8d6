#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

// What the host and the guest agent both know beforehand. It is the same for every sandbox, which
// is safe because each has a network namespace of its own.
namespace exeat::launcher {

constexpr const char* kHostAddress = "192.0.2.1";
constexpr const char* kGuestAddress = "192.0.2.2";
constexpr const char* kNetmask = "255.255.255.252";
constexpr const char* kHostMac = "02:00:c0:00:02:01";
constexpr const char* kGuestMac = "02:00:c0:00:02:02";

// The agent listens here. Each request has a connection of its own.
constexpr uint16_t kAgentPort = 15002;
// The agent writes this on the console when it is listening.
constexpr std::string_view kAgentReady = "exeat-agent: ready";

// The guest's own roots, to which the agent adds the gateway's CA.
constexpr const char* kTrustBundle = "/etc/ssl/certs/ca-certificates.crt";

// Where a workspace lies in the guest, and where commands start without one.
constexpr const char* kWorkspace = "/workspace";
constexpr const char* kRootHome = "/root";

// What Debian's cloud kernel needs to reach its disk and network, in the order of loading.
constexpr auto kKernelModules = std::to_array<std::string_view>(
    {"virtio_ring", "virtio", "virtio_mmio", "failover", "net_failover", "virtio_net", "virtio_blk",
     "libcrc32c", "erofs", "overlay"});

// A dotted quad and a port, in the form that system calls take.
inline sockaddr socket_address(const char* ip, uint16_t port = 0) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  inet_pton(AF_INET, ip, &address.sin_addr);
  return std::bit_cast<sockaddr>(address);
}

}  // namespace exeat::launcher
