#include "gateway/control/budget_saver.h"

#include <chrono>
#include <utility>

#include "base/diagnostics.h"

namespace exeat::gateway {

BudgetSaver::BudgetSaver(EventLoop& loop, store::Store& store, Registry& registry, Workers& workers)
    : store_(store),
      registry_(registry),
      workers_(workers),
      interval_(store.fleet() != nullptr ? Duration(500) : std::chrono::seconds(5)),
      timer_(loop, [this] { save(); }) {}

Result<> BudgetSaver::catch_up(const store::Keys* sandboxes) {
  const std::vector<store::BudgetRow> rows =
      EXEAT_TRY(sandboxes != nullptr ? store_.fleet()->budgets_of(*sandboxes) : store_.budgets());
  workers_.set_budgets({.totals = with_keys(rows)});
  return {};
}

orders::SetBudgets::Rows BudgetSaver::with_keys(const std::vector<store::BudgetRow>& rows) {
  orders::SetBudgets::Rows keyed;
  for (const store::BudgetRow& row : rows) {
    if (const Result<Registry::Entry*> entry = registry_.find(row.sandbox)) {
      keyed.emplace_back(key_of((*entry)->row), row);
    }
  }
  return keyed;
}

void BudgetSaver::save_soon() {
  if (!std::exchange(is_due_, true)) timer_.start(interval_);
}

void BudgetSaver::save() {
  is_due_ = false;
  const auto [spent, may_have_more] = workers_.take_spending();
  if (may_have_more) save_soon();
  if (spent.empty()) return;
  const Result<std::vector<store::BudgetRow>> totals = store_.add_to_budgets(spent);
  if (!std::exchange(has_failed_, !totals) && !totals) report(totals.error().message);
  if (totals) return workers_.set_budgets({.totals = with_keys(*totals)});
  std::vector<store::BudgetRow> unsaved;
  unsaved.reserve(spent.size());
  for (const store::Spending& each : spent) unsaved.push_back(each.row);
  workers_.set_budgets({.unsaved = with_keys(unsaved)});
}

Result<std::vector<QuotaUse>> BudgetSaver::uses_of(const Registry::Entry& entry) {
  const std::vector<store::BudgetRow> rows =
      EXEAT_TRY(workers_.have_started() ? workers_.inquire(&entry).budgets : store_.budgets());
  Budgets budgets;
  for (const store::BudgetRow& row : rows) {
    if (row.sandbox == entry.row.id) budgets.restore(row);
  }
  return quota_uses(*entry.terms.profile, budgets);
}

}  // namespace exeat::gateway
