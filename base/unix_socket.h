#pragma once

#include <sys/types.h>

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"

// Unix stream sockets. A path may be longer than sockaddr_un allows.
namespace exeat {

// Replaces a stale socket file. Only the owner may connect. The listener does not block.
Result<UniqueFd> listen_unix(const std::string& path);
// The connection blocks.
Result<UniqueFd> connect_unix(const std::string& path);

// Both ends block.
Result<std::pair<UniqueFd, UniqueFd>> unix_pair();

constexpr size_t kMaxPassedFds = 8;

// As send(2) and recv(2), with descriptors that travel beside the first byte.
ssize_t send_with_fds(int socket, std::string_view bytes, std::span<const int> fds);
ssize_t send_with_fds(int socket, const std::array<std::string_view, 3>& parts,
                      std::span<const int> fds);
ssize_t receive_with_fds(int socket, std::span<char> bytes, std::vector<UniqueFd>& fds);

}  // namespace exeat
