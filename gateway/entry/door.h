#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/ip_address.h"
#include "tls/interceptor.h"

namespace exeat::gateway {

// A listener, as the connections that came through it remember it.
struct Door {
  // How a connection's sandbox is known.
  enum class Identity : uint8_t {
    kToken,
    kSourceAddress,
    kListener,   // All who come are one sandbox, registered under the unspecified address.
    kNamespace,  // The listener is inside the namespace of a launched one.
  };

  // Whether clients know that they talk to a proxy.
  bool is_proxy = false;
  Identity identity = Identity::kToken;
  SocketAddress address;
  // For kNamespace.
  std::string sandbox_key;
  // Connections from these begin with a PROXY header.
  std::vector<IpRange> balancers;
  // Null unless clients speak TLS to the listener itself. The leaf is null if the CA is to sign
  // one.
  std::shared_ptr<const tls::Interceptor> tls;
  std::shared_ptr<const tls::Leaf> leaf;
};

// A door as plain values. `tls` and `leaf` are made from the last three.
struct DoorPlan {
  bool is_proxy = false;
  Door::Identity identity = Door::Identity::kToken;
  SocketAddress address;
  std::string sandbox_key;
  std::vector<IpRange> balancers;
  bool is_secure = false;
  // PEM. Either may be empty.
  Secret key_pair;
  std::string client_roots;

  Result<Door> build() const;
};

}  // namespace exeat::gateway
