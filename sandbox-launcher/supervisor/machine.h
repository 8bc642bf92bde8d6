#pragma once

#include <memory>
#include <string_view>

#include "base/clock.h"
#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/backends/backend.h"
#include "sandbox-launcher/channel/poller.h"
#include "sandbox-launcher/supervisor/console.h"

namespace exeat::launcher {

// A guest, and its console. Dropping it ends the guest, whatever the guest does.
class Machine {
 public:
  // Returns once the agent listens. Gives up if `owner` hangs up.
  static Result<Machine> start(const Backend& backend, Backend::Start start, int owner);

  Guest& guest() const { return *guest_; }

  void watch(Poller& poller) const { poller.watch_readable(output_.get()); }
  void handle(const Poller& poller);

  bool has_stopped() const { return !output_; }
  // `cause`, the console's last words if there are any, and `cure`.
  Error failure(std::string_view cause, std::string_view cure) const;

 private:
  void read_console();
  Result<> await_agent(Duration limit, int owner);

  UniqueFd output_;
  Console console_;
  std::unique_ptr<Guest> guest_;
};

}  // namespace exeat::launcher
