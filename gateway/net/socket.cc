#include "gateway/net/socket.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace exeat::gateway {
namespace {

// SO_ORIGINAL_DST and IP6T_SO_ORIGINAL_DST, whose headers clash with those of the C library.
constexpr int kOriginalDestination = 80;

// Finds a peer that vanished, and keeps a NAT from forgetting a model call that is still thinking.
constexpr int kKeepaliveSeconds = 60;

class NativeAddress {
 public:
  NativeAddress() = default;
  explicit NativeAddress(const SocketAddress& address) {
    const std::span<const uint8_t> ip = address.ip.bytes();
    if (address.ip.is_v4()) {
      sockaddr_in native{.sin_family = AF_INET, .sin_port = htons(address.port)};
      std::memcpy(&native.sin_addr, ip.data(), sizeof native.sin_addr);
      assign(native);
    } else {
      sockaddr_in6 native{.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
      std::memcpy(&native.sin6_addr, ip.data(), sizeof native.sin6_addr);
      assign(native);
    }
  }

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage_); }
  socklen_t& size() { return size_; }
  UniqueFd make_socket(int type) const {
    return UniqueFd(socket(storage_.ss_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  }

 private:
  template <typename Native>
  void assign(const Native& native) {
    std::memcpy(&storage_, &native, sizeof native);
    size_ = sizeof native;
  }

  sockaddr_storage storage_{};
  socklen_t size_ = sizeof storage_;
};

void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

void keep_alive(int socket) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, kKeepaliveSeconds);
}

std::string_view listen_cure(int error) {
  switch (error) {
    case EADDRINUSE: return "stop the program that has the port, or change `listen` in the config";
    case EACCES: return "choose a port above 1023 under `listen` in the config";
    default: return "check `listen` in the config";
  }
}

Error cannot_listen(const SocketAddress& address, int error) {
  return fail("cannot listen on {}: {}; {}", address.to_string(), errno_text(error),
              listen_cure(error));
}

template <typename Native, typename Ip>
SocketAddress from_native(const sockaddr& address, Ip Native::* ip, in_port_t Native::* port) {
  Native native{};
  std::memcpy(&native, &address, sizeof native);
  return {IpAddress({reinterpret_cast<const uint8_t*>(&(native.*ip)), sizeof(Ip)}),
          ntohs(native.*port)};
}

}  // namespace

Result<UniqueFd> listen_tcp(const SocketAddress& address) {
  NativeAddress native(address);
  UniqueFd listener = native.make_socket(SOCK_STREAM);
  if (listener) {
    set_option(listener.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    keep_alive(listener.get());  // Accepted sockets inherit it.
  }
  if (!listener || bind(listener.get(), native.get(), native.size()) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return cannot_listen(address, errno);
  }
  return listener;
}

Result<UniqueFd> listen_udp(const SocketAddress& address) {
  NativeAddress native(address);
  UniqueFd socket = native.make_socket(SOCK_DGRAM);
  if (!socket || bind(socket.get(), native.get(), native.size()) != 0) {
    return cannot_listen(address, errno);
  }
  return socket;
}

Result<UniqueFd> begin_connect(const SocketAddress& address) {
  NativeAddress native(address);
  UniqueFd socket = native.make_socket(SOCK_STREAM);
  if (!socket ||
      (connect(socket.get(), native.get(), native.size()) != 0 && errno != EINPROGRESS)) {
    return Error{errno_text(errno)};
  }
  keep_alive(socket.get());
  return socket;
}

int connect_error(int socket) {
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

Result<> prepare_passed_sockets(int listener, int dns) {
  for (const int socket : {listener, dns}) {
    if (!local_address(socket) || fcntl(socket, F_SETFL, O_NONBLOCK) != 0) {
      return fail("a descriptor is no IP socket; pass the TCP listener and the DNS socket");
    }
  }
  return {};
}

void disable_nagle(int socket) { set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1); }

void reset_on_close(int socket) {
  const linger none{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket, SOL_SOCKET, SO_LINGER, &none, sizeof none);
}

bool has_unread_input(int socket) {
  char byte = 0;
  return recv(socket, &byte, 1, MSG_PEEK) >= 0 || errno != EAGAIN;
}

bool has_undelivered_output(int socket) {
  int bytes = 0;
  return ioctl(socket, TIOCOUTQ, &bytes) == 0 && bytes > 0;
}

std::optional<SocketAddress> to_socket_address(const sockaddr& address) {
  switch (address.sa_family) {
    case AF_INET: return from_native(address, &sockaddr_in::sin_addr, &sockaddr_in::sin_port);
    case AF_INET6: return from_native(address, &sockaddr_in6::sin6_addr, &sockaddr_in6::sin6_port);
    default: return std::nullopt;
  }
}

std::optional<SocketAddress> local_address(int socket) {
  NativeAddress native;
  if (getsockname(socket, native.get(), &native.size()) != 0) return std::nullopt;
  return to_socket_address(*native.get());
}

std::optional<SocketAddress> peer_address(int socket) {
  NativeAddress native;
  if (getpeername(socket, native.get(), &native.size()) != 0) return std::nullopt;
  return to_socket_address(*native.get());
}

std::optional<SocketAddress> address_before_nat(int socket) {
  for (const int level : {SOL_IP, SOL_IPV6}) {
    NativeAddress native;
    if (getsockopt(socket, level, kOriginalDestination, native.get(), &native.size()) != 0) {
      continue;
    }
    const std::optional<SocketAddress> original = to_socket_address(*native.get());
    if (original != local_address(socket)) return original;
  }
  return std::nullopt;
}

bool is_own_address(const IpAddress& address) {
  NativeAddress native({address, 0});
  const UniqueFd probe = native.make_socket(SOCK_DGRAM);
  // Only this one error proves that the address is someone else's.
  return !probe || bind(probe.get(), native.get(), native.size()) == 0 || errno != EADDRNOTAVAIL;
}

}  // namespace exeat::gateway
