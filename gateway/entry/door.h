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
    kListener,  // All who come are one sandbox, registered under the unspecified address.
    kLaunched,  // The listener is inside its namespace.
  };

  // Whether clients know that they talk to a proxy.
  bool is_proxy = false;
  Identity identity = Identity::kToken;
  SocketAddress address;
  // For kLaunched.
  std::string sandbox_key;
  // Connections from these begin with a PROXY header.
  std::vector<IpRange> balancers;
  // Null unless clients speak TLS to the listener itself. The leaf is null if the CA is to sign
  // one.
  std::shared_ptr<const tls::Interceptor> tls;
  std::shared_ptr<const tls::Leaf> leaf;
};

}  // namespace exeat::gateway
