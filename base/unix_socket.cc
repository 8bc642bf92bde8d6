#include "base/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cerrno>
#include <cstring>

namespace exeat {
namespace {

// Calls bind or connect, going through the folder's descriptor if the path is too long.
bool reach(int socket, const std::string& path, int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string name = path;
  UniqueFd folder;
  if (name.size() >= sizeof address.sun_path) {
    folder = UniqueFd(open(parent_folder(path).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder) return false;
    name = fmt::format("/proc/self/fd/{}/{}", folder.get(), path.substr(path.rfind('/') + 1));
  }
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

struct alignas(cmsghdr) ControlSpace {
  std::array<char, CMSG_SPACE(kMaxPassedFds * sizeof(int))> bytes{};
};

}  // namespace

Result<UniqueFd> listen_unix(const std::string& path) {
  UniqueFd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  unlink(path.c_str());
  // Nobody can connect before listen(), so the mode is set in time.
  if (!listener || !reach(listener.get(), path, bind) ||
      chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0 || listen(listener.get(), SOMAXCONN) != 0) {
    return fail("cannot listen on {}: {}; check the folder's permissions", path, errno_text(errno));
  }
  return listener;
}

Result<UniqueFd> connect_unix(const std::string& path) {
  UniqueFd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!connection || !reach(connection.get(), path, connect)) {
    return fail("cannot connect to {}: {}", path, errno_text(errno));
  }
  return connection;
}

Result<std::pair<UniqueFd, UniqueFd>> unix_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail("cannot make a pair of sockets: {}; raise ulimit -n", errno_text(errno));
  }
  return std::pair(UniqueFd(ends[0]), UniqueFd(ends[1]));
}

ssize_t send_with_fds(int socket, std::string_view bytes, std::span<const int> fds) {
  return send_with_fds(socket, std::array<std::string_view, 3>{bytes}, fds);
}

ssize_t send_with_fds(int socket, const std::array<std::string_view, 3>& parts,
                      std::span<const int> fds) {
  assert(fds.size() <= kMaxPassedFds);
  std::array<iovec, 3> data{};
  std::ranges::transform(parts, data.begin(), [](std::string_view part) {
    return iovec{const_cast<char*>(part.data()), part.size()};
  });
  msghdr message{.msg_iov = data.data(), .msg_iovlen = data.size()};
  ControlSpace control;
  if (!fds.empty()) {
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(fds.size_bytes());
    cmsghdr* const header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(fds.size_bytes());
    std::memcpy(CMSG_DATA(header), fds.data(), fds.size_bytes());
  }
  return sendmsg(socket, &message, MSG_NOSIGNAL);
}

ssize_t receive_with_fds(int socket, std::span<char> bytes, std::vector<UniqueFd>& fds) {
  iovec data{bytes.data(), bytes.size()};
  ControlSpace control;
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.bytes.data(),
                 .msg_controllen = control.bytes.size()};
  const ssize_t count = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  const cmsghdr* const header = count < 0 ? nullptr : CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return count;
  for (size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
    fds.emplace_back(fd);
  }
  return count;
}

}  // namespace exeat
