#include "gateway/net/resolver.h"

// Later releases deprecate calls that are the only ones in the release of Debian 12.
#define CARES_NO_DEPRECATED
#include <ares.h>

#include "gateway/net/socket.h"

namespace exeat::gateway {
namespace {

constexpr int kFirstTryMilliseconds = 2000;
constexpr int kTries = 3;
// Each takes two of the 65,536 query ids, and c-ares slows down long before they run out.
constexpr size_t kMaxLookups = 4096;

Resolver::Answer to_answer(int status, const ares_addrinfo* result) {
  if (status != ARES_SUCCESS) return Error{ares_strerror(status)};
  std::vector<IpAddress> addresses;
  for (const ares_addrinfo_node* node = result->nodes; node != nullptr; node = node->ai_next) {
    if (const auto address = to_socket_address(*node->ai_addr)) addresses.push_back(address->ip);
  }
  if (addresses.empty()) return Error{ares_strerror(ARES_ENODATA)};
  return addresses;
}

using Ares = std::unique_ptr<ares_channeldata, decltype(&ares_destroy)>;

// ARES_OPT_DOMAINS with none: c-ares 1.18 ignores ARES_FLAG_NOSEARCH in ares_getaddrinfo.
constexpr int kNoSearchOptions = ARES_OPT_FLAGS | ARES_OPT_DOMAINS;
constexpr int kNoSearchFlags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES;
// Sorting would connect a socket to each address before the guard has seen it.
constexpr ares_addrinfo_hints kHints{.ai_flags = ARES_AI_NOSORT, .ai_family = AF_UNSPEC};

// It has the system's settings, but looks only in the hosts file. May be null.
Ares ares_for_files() {
  std::string sources = "f";
  ares_options options{.flags = kNoSearchFlags, .lookups = sources.data()};
  ares_channel channel = nullptr;
  ares_init_options(&channel, &options, kNoSearchOptions | ARES_OPT_LOOKUPS);
  return {channel, ares_destroy};
}

}  // namespace

std::vector<SocketAddress> Resolver::system_servers() {
  constexpr uint16_t kDnsPort = 53;
  const Ares ares = ares_for_files();
  ares_addr_port_node* first = nullptr;
  std::vector<SocketAddress> servers;
  if (!ares || ares_get_servers_ports(ares.get(), &first) != ARES_SUCCESS) return servers;
  for (const ares_addr_port_node* node = first; node != nullptr; node = node->next) {
    const size_t size = node->family == AF_INET ? sizeof node->addr.addr4 : sizeof node->addr.addr6;
    servers.push_back({IpAddress({reinterpret_cast<const uint8_t*>(&node->addr), size}),
                       node->udp_port != 0 ? static_cast<uint16_t>(node->udp_port) : kDnsPort});
  }
  ares_free_data(first);
  return servers;
}

std::vector<IpAddress> Resolver::in_hosts_file(const std::string& name) {
  std::vector<IpAddress> addresses;
  const auto on_result = [](void* found, int status, int, ares_addrinfo* result) {
    if (const Answer answer = to_answer(status, result)) {
      *static_cast<std::vector<IpAddress>*>(found) = *answer;
    }
    if (result != nullptr) ares_freeaddrinfo(result);
  };
  if (const Ares ares = ares_for_files()) {
    ares_getaddrinfo(ares.get(), name.c_str(), nullptr, &kHints, on_result, &addresses);
  }
  return addresses;
}

Resolver::Resolver(EventLoop& loop, const std::vector<SocketAddress>& servers, HostsFile hosts_file)
    : loop_(loop),
      hosts_file_(std::move(hosts_file)),
      timeout_(loop, [this] { process(ARES_SOCKET_BAD, ARES_SOCKET_BAD); }) {
  std::string only_dns = "b";
  ares_options options{.flags = kNoSearchFlags, .lookups = only_dns.data()};
  options.timeout = kFirstTryMilliseconds;
  options.tries = kTries;
  options.sock_state_cb_data = this;
  options.sock_state_cb = [](void* self, ares_socket_t fd, int readable, int writable) {
    static_cast<Resolver*>(self)->watch_socket(fd, readable != 0, writable != 0);
  };
  setup_status_ =
      ares_init_options(&channel_, &options,
                        kNoSearchOptions | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES |
                            ARES_OPT_SOCK_STATE_CB | (hosts_file_ ? ARES_OPT_LOOKUPS : 0));
  if (setup_status_ != ARES_SUCCESS || servers.empty()) return;
  std::string list;
  for (const SocketAddress& server : servers) list += server.to_string() + ',';
  list.pop_back();
  setup_status_ = ares_set_servers_ports_csv(channel_, list.c_str());
}

Resolver::~Resolver() {
  if (channel_ != nullptr) ares_destroy(channel_);
}

void Resolver::resolve(const std::string& name, Reply reply) {
  if (setup_status_ != ARES_SUCCESS) return reply(to_answer(setup_status_, nullptr));
  if (lookups_.size() >= kMaxLookups) return reply(Error{"too many look-ups are under way"});
  const auto [entry, is_new] = lookups_.try_emplace(name, Lookup{this, name});
  entry->second.replies.push_back(std::move(reply));
  if (!is_new) return;
  if (!hosts_file_) return query(name);
  hosts_file_(name,
              [&loop = loop_, handle = handles_.handle(), name](std::vector<IpAddress> listed) {
                loop.post([handle, name, listed = std::move(listed)] {
                  Resolver* const self = handle.get();
                  if (self == nullptr) return;
                  listed.empty() ? self->query(name) : self->finish(name, listed);
                });
              });
}

void Resolver::query(const std::string& name) {
  const auto on_result = [](void* argument, int status, int, ares_addrinfo* result) {
    const Answer answer = to_answer(status, result);
    if (result != nullptr) ares_freeaddrinfo(result);
    const Lookup& lookup = *static_cast<Lookup*>(argument);
    if (status != ARES_EDESTRUCTION) lookup.resolver->finish(lookup.name, answer);
  };
  ares_getaddrinfo(channel_, name.c_str(), nullptr, &kHints, on_result, &lookups_.at(name));
  schedule_timeout();
}

void Resolver::finish(const std::string& name, const Answer& answer) {
  const auto node = lookups_.extract(name);
  for (const Reply& reply : node.mapped().replies) reply(answer);
}

void Resolver::watch_socket(int fd, bool readable, bool writable) {
  if (!readable && !writable) {
    watches_.erase(fd);
    return;
  }
  const auto on_readable = [this, fd] { process(fd, ARES_SOCKET_BAD); };
  const auto on_writable = [this, fd] { process(ARES_SOCKET_BAD, fd); };
  Watch& watch = watches_.try_emplace(fd, loop_, fd, on_readable, on_writable).first->second;
  watch.want_read(readable);
  watch.want_write(writable);
}

void Resolver::process(int readable_fd, int writable_fd) {
  ares_process_fd(channel_, readable_fd, writable_fd);
  schedule_timeout();
}

void Resolver::schedule_timeout() {
  timeval wait{};
  if (ares_timeout(channel_, nullptr, &wait) == nullptr) return timeout_.stop();
  timeout_.start(Duration(wait.tv_sec * 1000 + wait.tv_usec / 1000 + 1));
}

}  // namespace exeat::gateway
