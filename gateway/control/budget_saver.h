#pragma once

#include "gateway/control/workers.h"
#include "gateway/identity/registry.h"
#include "gateway/net/event_loop.h"
#include "store/fleet.h"

namespace exeat::gateway {

// Adds what sandboxes have used of their quotas to the store, where it outlasts a restart and other
// gateways see it. Belongs to the control thread.
class BudgetSaver : Pinned {
 public:
  BudgetSaver(EventLoop& loop, store::Store& store, Registry& registry, Workers& workers);

  // Of these sandboxes, or of all. After the workers have them.
  Result<> catch_up(const store::Keys* sandboxes);
  // Then it goes on for as long as the workers have more.
  void save_soon();
  void save();

  // With what is not saved yet.
  Result<std::vector<QuotaUse>> uses_of(const Registry::Entry& entry);

 private:
  orders::SetBudgets::Rows with_keys(const std::vector<store::BudgetRow>& rows);

  store::Store& store_;
  Registry& registry_;
  Workers& workers_;
  const Duration interval_;
  Timer timer_;
  bool is_due_ = false;
  bool has_failed_ = false;
};

}  // namespace exeat::gateway
