#include "sandbox-launcher/host/network.h"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/host/confinement.h"

namespace exeat::launcher {
namespace {

constexpr uint16_t kListenerPort = 15001;
constexpr uint16_t kDnsPort = 53;
// Only we can put it on a packet.
constexpr int kOwnMark = 1;

// The last line of each makes every address a local one, so that nothing is ever forwarded.
constexpr std::string_view kCableLinks = R"(link set lo up
link set {tap} address {host_mac}
address add {host}/{netmask} dev {tap}
link set {tap} up
neighbour add {guest} lladdr {guest_mac} dev {tap} nud permanent
route add local 0.0.0.0/0 dev lo
)";
constexpr std::string_view kSharedLinks = R"(link set lo up
address add {guest}/32 dev lo
route add local 0.0.0.0/0 dev lo src {guest}
)";

constexpr std::string_view kCableRules = R"(table inet exeat {{
  chain prerouting {{
    type filter hook prerouting priority mangle; policy drop;
    ip saddr {guest} ip daddr != {host} meta l4proto tcp tproxy ip to {host}:{listener} accept
    ip saddr {guest} accept
  }}
  chain input {{
    type filter hook input priority filter; policy drop;
    ip daddr {host} tcp dport {listener} reject with tcp reset
    meta l4proto tcp accept
    udp dport {dns} accept
    reject with icmpx port-unreachable
  }}
  chain forward {{
    type filter hook forward priority filter; policy drop;
  }}
}}
)";
// The guest keeps its loopback, but not the way to its own agent.
constexpr std::string_view kSharedRules = R"(table inet exeat {{
  chain prerouting {{
    type filter hook prerouting priority mangle;
    ip daddr 127.0.0.0/8 accept
    ip daddr {guest} accept
    ip saddr {guest} ip daddr != {host} meta l4proto tcp tproxy ip to {host}:{listener} accept
  }}
  chain input {{
    type filter hook input priority filter; policy drop;
    tcp dport {agent} meta mark != {mark} reject with tcp reset
    ip daddr {host} tcp dport {listener} reject with tcp reset
    meta l4proto tcp accept
    udp dport {dns} accept
    ip daddr 127.0.0.0/8 accept
    ip daddr {guest} accept
    ip6 daddr ::1 accept
    reject with icmpx port-unreachable
  }}
}}
)";

bool write_setting(const char* path, std::string_view value) {
  const UniqueFd file(open(path, O_WRONLY | O_CLOEXEC));
  return file && write_all(file.get(), value, path);
}

// Root in a user namespace has every right over the network namespace that is made with it.
bool enter_as_user() {
  const std::string user = fmt::format("0 {} 1", geteuid());
  const std::string group = fmt::format("0 {} 1", getegid());
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) return false;
  // The files in /proc of an undumpable process belong to the real root.
  prctl(PR_SET_DUMPABLE, 1);
  const bool mapped = write_setting("/proc/self/setgroups", "deny") &&
                      write_setting("/proc/self/uid_map", user) &&
                      write_setting("/proc/self/gid_map", group);
  prctl(PR_SET_DUMPABLE, 0);
  return mapped;
}

Result<> enter_new_namespace() {
  if (unshare(CLONE_NEWNET) == 0 || enter_as_user()) return {};
  return fail(
      "cannot make a network namespace: {}; allow unprivileged user namespaces (sysctl "
      "user.max_user_namespaces and kernel.unprivileged_userns_clone), or run as root",
      errno_text(errno));
}

std::string fill(std::string_view text) {
  return fmt::format(fmt::runtime(text), fmt::arg("tap", Network::kTapName),
                     fmt::arg("host", kHostAddress), fmt::arg("guest", kGuestAddress),
                     fmt::arg("netmask", kNetmask), fmt::arg("host_mac", kHostMac),
                     fmt::arg("guest_mac", kGuestMac), fmt::arg("listener", kListenerPort),
                     fmt::arg("agent", kAgentPort), fmt::arg("mark", kOwnMark),
                     fmt::arg("dns", kDnsPort));
}

struct SocketOption {
  int level;
  int name;
};

Result<UniqueFd> open_socket(int type, const sockaddr& address,
                             std::initializer_list<SocketOption> options) {
  UniqueFd opened(socket(AF_INET, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const int on = 1;
  bool ready = static_cast<bool>(opened);
  for (const SocketOption option : options) {
    ready = ready && setsockopt(opened.get(), option.level, option.name, &on, sizeof on) == 0;
  }
  if (ready && bind(opened.get(), &address, sizeof address) == 0) return opened;
  return fail("cannot open a socket in the sandbox's network: {}; check the limit on open files",
              errno_text(errno));
}

}  // namespace

Result<Network> Network::enter(Kind kind) {
  constexpr SocketOption kTransparent{.level = IPPROTO_IP, .name = IP_TRANSPARENT};
  constexpr SocketOption kPacketInfo{.level = IPPROTO_IP, .name = IP_PKTINFO};
  EXEAT_TRY(enter_new_namespace());
  Network network;
  network.kind_ = kind;
  if (kind == Kind::kCable) EXEAT_TRY(open_tap());
  EXEAT_TRY(network.start_helpers());
  network.listener_ = EXEAT_TRY(
      open_socket(SOCK_STREAM, socket_address(kHostAddress, kListenerPort), {kTransparent}));
  network.resolver_ = EXEAT_TRY(
      open_socket(SOCK_DGRAM, socket_address("0.0.0.0", kDnsPort), {kTransparent, kPacketInfo}));
  if (listen(network.listener(), SOMAXCONN) != 0) {
    return fail("cannot listen in the sandbox's network: {}", errno_text(errno));
  }
  return network;
}

Result<> Network::start_helpers() {
  const std::string ip = EXEAT_TRY(find_program("ip", "iproute2"));
  const std::string nft = EXEAT_TRY(find_program("nft", "nftables"));
  const bool has_cable = kind_ == Kind::kCable;
  // These only make things tidier, and /proc/sys is read-only in some containers: IPv6 is dropped
  // anyway, and a rejection that is held back costs the guest a time-out.
  if (has_cable) write_setting("/proc/sys/net/ipv6/conf/all/disable_ipv6", "1");
  write_setting("/proc/sys/net/ipv4/icmp_ratemask", "0");
  write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
  helpers_.push_back(EXEAT_TRY(
      Helper::start({{nft, "--file", "-"}}, fill(has_cable ? kCableRules : kSharedRules))));
  helpers_.push_back(EXEAT_TRY(
      Helper::start({{ip, "-batch", "-"}}, fill(has_cable ? kCableLinks : kSharedLinks))));
  return {};
}

Result<> Network::finish() {
  for (Helper& helper : std::exchange(helpers_, {})) {
    const Result<std::string> done = helper.finish();
    if (done) continue;
    return fail(
        "cannot set up the sandbox's network: {}; check that the kernel has the modules nf_tables, "
        "nft_tproxy and nft_reject_inet",
        done.error().message);
  }
  return {};
}

Result<UniqueFd> Network::open_tap() {
  UniqueFd tap(open("/dev/net/tun", O_RDWR | O_CLOEXEC));
  if (!tap) {
    return fail("cannot open /dev/net/tun: {}; have root run: modprobe tun; chmod 666 /dev/net/tun",
                errno_text(errno));
  }
  ifreq request{};
  kTapName.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR;
  // A monitor that opens it by name has no capabilities.
  const unsigned long owner = can_become_nobody() ? kNobody : geteuid();
  if (ioctl(tap.get(), TUNSETIFF, &request) != 0 || ioctl(tap.get(), TUNSETOWNER, owner) != 0 ||
      ioctl(tap.get(), TUNSETPERSIST, 1) != 0) {
    return fail(
        "cannot make a tap device: {}; let this user manage network namespaces of its own, "
        "or run as root",
        errno_text(errno));
  }
  return tap;
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): only inside the namespace.
Result<UniqueFd> Network::dial() const {
  constexpr SocketOption kNoDelay{.level = IPPROTO_TCP, .name = TCP_NODELAY};
  constexpr SocketOption kMark{.level = SOL_SOCKET, .name = SO_MARK};
  static_assert(kOwnMark == 1, "open_socket() sets each option to 1");
  UniqueFd channel =
      EXEAT_TRY(open_socket(SOCK_STREAM, socket_address("0.0.0.0"), {kNoDelay, kMark}));
  // Closing resets it, or it would keep the namespace alive while it waits for a guest that is
  // gone.
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(channel.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  const sockaddr agent = socket_address(kGuestAddress, kAgentPort);
  if (connect(channel.get(), &agent, sizeof agent) == 0 || errno == EINPROGRESS) return channel;
  return fail("cannot reach the sandbox's agent: {}; try again", errno_text(errno));
}

std::string Network::describe(Kind kind) {
  return fmt::format("own namespace, {} {}; TCP and DNS to the gateway; all else rejected",
                     kind == Kind::kCable ? kTapName : "lo", kGuestAddress);
}

}  // namespace exeat::launcher
