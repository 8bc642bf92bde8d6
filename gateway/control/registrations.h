#pragma once

#include <functional>
#include <vector>

#include "gateway/control/sandboxes.h"

namespace exeat::gateway {

// Gathers the registrations of one turn, so that they share a commit. Those that come while it is
// being made share the next. Belongs to the control thread.
class Registrations : Pinned {
 public:
  using Done = std::function<void(const Result<Sandboxes::Registered>&)>;

  Registrations(EventLoop& loop, Sandboxes& sandboxes)
      : sandboxes_(sandboxes), due_(loop, EventLoop::Phase::kRecord, [this] { settle(); }) {}

  // Calls back at the end of the turn, or at settle().
  void add(Sandboxes::Application application, Done done);
  void settle();

 private:
  Sandboxes& sandboxes_;
  std::vector<Sandboxes::Application> applications_;
  std::vector<Done> waiting_;
  Deferred due_;
};

}  // namespace exeat::gateway
