#pragma once

#include "gateway/identity/registry.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

// Keeps what sandboxes have used of their quotas across restarts. It stores it every few seconds,
// and when it goes. Belongs to the control thread.
class BudgetSaver : Pinned {
 public:
  BudgetSaver(EventLoop& loop, store::Store& store, Registry& registry);
  ~BudgetSaver() { save(); }

  // After the registry's own.
  Result<> load();

 private:
  void save();

  store::Store& store_;
  Registry& registry_;
  Timer timer_;
};

}  // namespace exeat::gateway
