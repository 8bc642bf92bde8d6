#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/handle.h"
#include "base/ip_address.h"
#include "base/result.h"
#include "gateway/net/event_loop.h"

struct ares_channeldata;

namespace exeat::gateway {

// Looks names up exactly as given, with no search domains. It keeps no answers, but look-ups of one
// name that overlap share their queries.
class Resolver : Pinned {
 public:
  using Answer = Result<std::vector<IpAddress>>;
  using Reply = std::function<void(const Answer&)>;

  // For a process that can open no file. It replies on any thread, with none for an unknown name.
  using HostsFile = std::function<void(const std::string& name,
                                       std::function<void(std::vector<IpAddress>)> reply)>;

  // What another process needs for those two arguments.
  static std::vector<SocketAddress> system_servers();
  static std::vector<IpAddress> in_hosts_file(const std::string& name);

  // No servers means the system's, and so does no hosts file.
  Resolver(EventLoop& loop, const std::vector<SocketAddress>& servers, HostsFile hosts_file = {});
  ~Resolver();

  // `reply` may be called before this returns, and is dropped if the resolver goes first.
  void resolve(const std::string& name, Reply reply);
  bool is_looking_up(const std::string& name) const { return lookups_.contains(name); }

 private:
  struct Lookup {
    Resolver* resolver;
    std::string name;
    std::vector<Reply> replies;
  };

  void query(const std::string& name);
  void watch_socket(int fd, bool readable, bool writable);
  void process(int readable_fd, int writable_fd);
  void schedule_timeout();
  void finish(const std::string& name, const Answer& answer);

  EventLoop& loop_;
  HostsFile hosts_file_;
  ares_channeldata* channel_ = nullptr;
  int setup_status_ = 0;
  std::map<int, Watch> watches_;
  std::map<std::string, Lookup> lookups_;
  Timer timeout_;
  HandleSource<Resolver> handles_{*this};
};

}  // namespace exeat::gateway
