#pragma once

#include <set>
#include <string>

#include "gateway/control/workers.h"
#include "gateway/identity/registry.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

// Stores name books that have changed: at once, but then no more often than once a second, because
// sandboxes set the pace. Belongs to the control thread.
class NameSaver : Pinned {
 public:
  NameSaver(EventLoop& loop, Registry& registry, Workers& workers);

  void save(const std::string& sandbox);
  void save_all();

 private:
  Registry& registry_;
  Workers& workers_;
  std::set<std::string> waiting_;
  Timer rest_;
  bool is_resting_ = false;
};

}  // namespace exeat::gateway
