#pragma once

#include <optional>

#include "base/file.h"
#include "base/ip_address.h"
#include "base/result.h"

struct sockaddr;

// Sockets. None blocks.
namespace exeat::gateway {

Result<UniqueFd> listen_tcp(const SocketAddress& address);
Result<UniqueFd> listen_udp(const SocketAddress& address);
// The socket becomes writable when the attempt is over; connect_error() then says how it went.
Result<UniqueFd> begin_connect(const SocketAddress& address);
int connect_error(int socket);

// For a listener and a DNS socket that another process has made.
Result<> prepare_passed_sockets(int listener, int dns);

void disable_nagle(int socket);
// Makes closing send a reset and drop what is unsent.
void reset_on_close(int socket);
// Whether the peer has sent anything, or closed, since the last read.
bool has_unread_input(int socket);
// Whether the kernel still holds bytes that the peer has not acknowledged.
bool has_undelivered_output(int socket);

std::optional<SocketAddress> to_socket_address(const sockaddr& address);
std::optional<SocketAddress> local_address(int socket);
std::optional<SocketAddress> peer_address(int socket);
// Where a connection was going before NAT turned it to us.
std::optional<SocketAddress> address_before_nat(int socket);
bool is_own_address(const IpAddress& address);

}  // namespace exeat::gateway
