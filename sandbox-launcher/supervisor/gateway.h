#pragma once

#include <string>
#include <string_view>

#include "base/pinned.h"
#include "base/result.h"
#include "sandbox-launcher/host/process.h"

namespace exeat::launcher {

// The gateway, as a supervisor needs it. Calls block, but not for long, and start no gateway.
class Gateway : Pinned {
 public:
  virtual ~Gateway() = default;

  // A descriptor that becomes readable when the gateway has gone. Valid until the next call.
  virtual Result<int> watch() = 0;
  // Hands over copies of the sandbox's sockets. Returns the lease, which is like watch()'s.
  virtual Result<int> attach(const std::string& id, int listener, int resolver) = 0;
  // Returns once the sandbox's records are written, or at once if there is no gateway.
  virtual void end(const std::string& id, std::string_view reason) = 0;
  // The program that removes the sandbox in good order, as an operator would.
  virtual Program remover(const std::string& id, std::string_view reason) const = 0;
};

}  // namespace exeat::launcher
