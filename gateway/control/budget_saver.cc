#include "gateway/control/budget_saver.h"

#include <chrono>
#include <utility>

#include "base/diagnostics.h"

namespace exeat::gateway {

BudgetSaver::BudgetSaver(EventLoop& loop, store::Store& store, Registry& registry)
    : store_(store),
      registry_(registry),
      interval_(store.fleet() != nullptr ? Duration(500) : std::chrono::seconds(5)),
      timer_(loop, [this] { save(); }) {}

Result<> BudgetSaver::catch_up(const store::Keys* sandboxes) {
  restore(
      EXEAT_TRY(sandboxes != nullptr ? store_.fleet()->budgets_of(*sandboxes) : store_.budgets()));
  return {};
}

void BudgetSaver::restore(const std::vector<store::BudgetRow>& rows) {
  for (const store::BudgetRow& row : rows) {
    if (const Result<Registry::Entry*> entry = registry_.find(row.sandbox)) {
      (*entry)->standing.sandbox->budgets.restore(row);
    }
  }
}

void BudgetSaver::watch(std::shared_ptr<const Sandbox> sandbox) {
  if (watched_.empty()) timer_.start(interval_);
  watched_.insert(std::move(sandbox));
}

void BudgetSaver::save_all() {
  for (const Registry::Entry* const entry : registry_.entries()) {
    if (entry->standing.sandbox->budgets.is_watched) watched_.insert(entry->standing.sandbox);
  }
  save();
}

void BudgetSaver::save() {
  std::vector<store::Spending> spent;
  for (const std::shared_ptr<const Sandbox>& sandbox : std::exchange(watched_, {})) {
    // In this order, a request that found it watched is either counted here or seen in flight.
    sandbox->budgets.is_watched.exchange(false);
    const bool is_busy = sandbox->usage.requests > 0;
    if (!sandbox->budgets.take_spending(sandbox->id, spent) && !is_busy) continue;
    sandbox->budgets.is_watched = true;
    watch(sandbox);
  }
  if (spent.empty()) return;
  const Result<std::vector<store::BudgetRow>> totals = store_.add_to_budgets(spent);
  if (!std::exchange(has_failed_, !totals) && !totals) report(totals.error().message);
  if (totals) return restore(*totals);
  for (const store::Spending& each : spent) {
    if (const Result<Registry::Entry*> entry = registry_.find(each.row.sandbox)) {
      (*entry)->standing.sandbox->budgets.put_back(each.row);
    }
  }
}

}  // namespace exeat::gateway
