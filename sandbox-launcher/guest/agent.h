#pragma once

#include <list>
#include <optional>
#include <utility>

#include "base/byte_queue.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/pinned.h"
#include "base/result.h"
#include "sandbox-launcher/guest/job.h"

namespace exeat::launcher::guest {

// The guest's end of every channel. Commands are served by this one process, which as init no
// command can kill.
class Agent : Pinned {
 public:
  Agent(UniqueFd listener, Guard guard)
      : listener_(std::move(listener)), guard_(std::move(guard)) {}

  // Returns only on a failure, or when the pipe `lifeline`, if there is one, has no reader.
  Result<> serve(int lifeline);

 private:
  struct Request : Pinned {
    UniqueFd channel;
    ByteQueue incoming;
    ByteQueue outgoing;
    Settings settings;
    Command command;
    std::optional<Job> job;
  };

  void watch(Poller& poller) const;
  void handle(Request& request, const Poller& poller);
  Result<> obey_frames(Request& request);
  Result<> obey(Request& request, const Frame& frame);
  Result<> adopt_settings(Request& request);
  Result<> start_command(Request& request);
  void reap_children();
  void look_at_limits();
  std::optional<Instant> next_look() const;

  UniqueFd listener_;
  Guard guard_;
  UniqueFd child_exits_;
  std::list<Request> requests_;
};

}  // namespace exeat::launcher::guest
