#include "gateway/control/budget_saver.h"

#include <chrono>

#include "base/diagnostics.h"

namespace exeat::gateway {

BudgetSaver::BudgetSaver(EventLoop& loop, store::Store& store, Registry& registry)
    : store_(store), registry_(registry), timer_(loop, [this] { save(); }) {}

Result<> BudgetSaver::load() {
  const std::vector<store::BudgetRow> rows = EXEAT_TRY(store_.budgets());
  for (const store::BudgetRow& row : rows) {
    if (const Result<Registry::Entry*> entry = registry_.find(row.sandbox)) {
      (*entry)->standing.sandbox->budgets.restore(row);
    }
  }
  save();
  return {};
}

void BudgetSaver::save() {
  timer_.start(std::chrono::seconds(5));
  std::vector<store::BudgetRow> rows;
  for (const Registry::Entry* const entry : registry_.entries()) {
    entry->standing.sandbox->budgets.take_changes(entry->row.id, rows);
  }
  if (rows.empty()) return;
  if (const Result<> stored = store_.put_budgets(rows); !stored) report(stored.error().message);
}

}  // namespace exeat::gateway
