#pragma once

#include <memory>
#include <set>

#include "gateway/identity/registry.h"
#include "gateway/net/event_loop.h"
#include "store/fleet.h"

namespace exeat::gateway {

// Adds what sandboxes have used of their quotas to the store, where it outlasts a restart and other
// gateways see it. Belongs to the control thread.
class BudgetSaver : Pinned {
 public:
  BudgetSaver(EventLoop& loop, store::Store& store, Registry& registry);

  // Of these sandboxes, or of all. After the registry has them.
  Result<> catch_up(const store::Keys* sandboxes);
  // As Registrar::watch_budgets.
  void watch(std::shared_ptr<const Sandbox> sandbox);
  // For when the workers have stopped.
  void save_all();

 private:
  void save();
  void restore(const std::vector<store::BudgetRow>& rows);

  store::Store& store_;
  Registry& registry_;
  const Duration interval_;
  // The timer runs while there are any.
  std::set<std::shared_ptr<const Sandbox>> watched_;
  Timer timer_;
  bool has_failed_ = false;
};

}  // namespace exeat::gateway
