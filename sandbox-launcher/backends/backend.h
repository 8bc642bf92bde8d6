#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/pinned.h"
#include "base/result.h"
#include "sandbox-launcher/channel/protocol.h"
#include "sandbox-launcher/channel/shape.h"
#include "sandbox-launcher/host/network.h"
#include "sandbox-launcher/host/process.h"
#include "sandbox-launcher/images/image.h"

namespace exeat::launcher {

// A guest that has been started. Dropping it ends the guest, whatever the guest does.
class Guest : Pinned {
 public:
  virtual ~Guest() = default;

  virtual Result<> pause() = 0;
  virtual Result<> resume() = 0;
  // Of a paused guest: puts into `folder` all that Backend::start() needs to go on from here.
  virtual Result<> save(const std::string& folder) = 0;
  // For a guest that no machine bounds, now and then: the limit that it has got round, if any.
  virtual std::string_view police() { return {}; }
};

// What a guest is made of.
struct Blueprint {
  Shape shape;
  Image image;
  // Where its disk lies, without a name.
  std::string scratch_folder;
  // Kept out of every back end's sight.
  std::string hidden_folder;
};

// One way to run the guest agent in a Network. All that follows is the same for every way.
class Backend : Pinned {
 public:
  struct Traits {
    // For the audit log.
    std::string_view isolation;
    std::string_view name;
    std::string_view accelerator;
    std::string kernel;
    // Its main program.
    std::string program;
    // How long the agent may take to answer.
    Duration boot_deadline{};
    // What the operator must be told when this one is used.
    std::string warning;
    // What every guest needs beyond its image.
    std::vector<Settings::File> files;

    bool is_vm() const { return isolation == "vm"; }
    Network::Kind network() const {
      return is_vm() ? Network::Kind::kCable : Network::Kind::kShared;
    }
  };

  struct Start {
    // Gets what the guest and its monitor print.
    int console = -1;
    // What Guest::save() filled; empty for a cold boot.
    std::string from;
    // It is booted only to be saved, for many clones to share its memory.
    bool is_template = false;
  };

  Backend(Traits traits, Blueprint blueprint)
      : traits_(std::move(traits)), blueprint_(std::move(blueprint)) {}
  virtual ~Backend() = default;

  const Traits& traits() const { return traits_; }
  const Blueprint& blueprint() const { return blueprint_; }
  // The same for two back ends only if their fresh guests are.
  std::string key() const;

  // Call it inside the Network.
  virtual Result<std::unique_ptr<Guest>> start(const Start& start) const = 0;

 private:
  Traits traits_;
  Blueprint blueprint_;
};

// Best first. Each is tried if the one before it does not boot.
using Backends = std::vector<std::unique_ptr<Backend>>;

}  // namespace exeat::launcher
