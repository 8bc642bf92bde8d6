#pragma once

#include <cstdint>
#include <list>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/host/process.h"

namespace exeat::launcher {

// A network namespace with no link to anywhere. Only processes and descriptors keep it in being,
// so it needs no clean-up. None of its sockets blocks.
class Network {
 public:
  // A virtual machine is at the other end of a cable; any other guest lives in the namespace.
  enum class Kind : uint8_t { kCable, kShared };

  static constexpr std::string_view kTapName = "tap0";

  // Moves the calling process, which must have one thread, into a new one for good. A guest may be
  // started at once; nothing gets through before finish().
  static Result<Network> enter(Kind kind);
  Result<> finish();

  // The guest's end of the cable. One program at a time can have it.
  static Result<UniqueFd> open_tap();
  // A connection to the agent, which may still be on its way.
  Result<UniqueFd> dial() const;

  // Accepts every TCP connection that the guest makes; its local address is the one dialled.
  int listener() const { return listener_.get(); }
  // Receives every UDP packet to port 53, with IP_PKTINFO.
  int resolver() const { return resolver_.get(); }

  // For the audit log.
  static std::string describe(Kind kind);

 private:
  Result<> start_helpers();

  Kind kind_{};
  UniqueFd listener_;
  UniqueFd resolver_;
  std::list<Helper> helpers_;
};

}  // namespace exeat::launcher
