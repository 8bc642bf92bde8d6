#pragma once

#include <map>
#include <vector>

#include "config/snapshot.h"
#include "gateway/control/workers.h"

namespace exeat::gateway {

// Null if the files are not named.
Result<std::shared_ptr<const tls::Leaf>> read_leaf(const config::KeyPair& files);

// The listeners of the config. One that a reload keeps stays open throughout.
class Listeners {
 public:
  // Opens what is new. If one cannot be opened, this changes nothing.
  Result<Listeners> prepare(const std::vector<config::Listener>& wanted) const;
  // Becomes `next`, and has the workers accept from its sockets only.
  Result<> replace_with(Listeners next, Workers& workers);

 private:
  struct Open {
    UniqueFd socket;
    UniqueFd copy_for_workers;
  };
  using Sockets = std::map<SocketAddress, Open>;

  static Result<> keep_or_open(const SocketAddress& address,
                               Result<UniqueFd> (*open)(const SocketAddress&),
                               const Sockets& running, Sockets& next);

  std::vector<config::Listener> settings_;
  // One for each of the settings.
  std::vector<DoorPlan> doors_;
  Sockets tcp_;
  Sockets udp_;
};

}  // namespace exeat::gateway
