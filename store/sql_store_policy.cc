// Added rules, API tokens and budgets.

#include <fmt/format.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/sql_store.h"

namespace exeat::store {
namespace {

RuleRow to_rule(const Columns& row) {
  return {.id = row.bytes(0),
          .kind = row.bytes(1),
          .text = row.bytes(2),
          .profile = row.bytes(3),
          .sandbox = row.bytes(4),
          .credential = row.bytes(5),
          .marks = row.bytes(6),
          .created = row.time(7),
          .expires = row.optional_time(8),
          .request = row.bytes(9),
          .actor = row.bytes(10)};
}

TokenRow to_token(const Columns& row) {
  return {.name = row.bytes(0),
          .role = row.bytes(1),
          .digest = row.bytes(2),
          .created = row.time(3),
          .expires = row.optional_time(4),
          .actor = row.bytes(5)};
}

BudgetRow to_budget(const Columns& row) {
  return {.sandbox = row.bytes(0),
          .account = row.bytes(1),
          .began = row.time(2),
          .used = row.integer(3)};
}

}  // namespace

Result<std::vector<RuleRow>> SqlStore::rules() {
  return select("SELECT * FROM added_rules ORDER BY created, id", {}, to_rule);
}

Result<> SqlStore::add_rule(const RuleRow& row) {
  EXEAT_TRY(change(Topic::kRules, {},
                   "INSERT INTO added_rules VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
                   {row.id, row.kind, row.text, row.profile, row.sandbox, row.credential, row.marks,
                    to_column(row.created), to_column(row.expires), row.request, row.actor}));
  return {};
}

Result<bool> SqlStore::remove_rule(const std::string& id) {
  return change(Topic::kRules, {}, "DELETE FROM added_rules WHERE id = ?1 RETURNING 1", {id});
}

Result<std::vector<TokenRow>> SqlStore::tokens() {
  return select("SELECT * FROM api_tokens ORDER BY name", {}, to_token);
}

Result<bool> SqlStore::add_token(const TokenRow& row) {
  return change(
      Topic::kTokens, {},
      "INSERT INTO api_tokens VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING RETURNING 1",
      {row.name, row.role, row.digest, to_column(row.created), to_column(row.expires), row.actor});
}

Result<> SqlStore::remove_token(const std::string& digest) {
  EXEAT_TRY(change(Topic::kTokens, {}, "DELETE FROM api_tokens WHERE digest = ?1", {digest}));
  return {};
}

Result<std::vector<BudgetRow>> SqlStore::budgets_where(std::string_view condition,
                                                       const Parameters& parameters) {
  return select(fmt::format("SELECT * FROM budgets WHERE {}", condition), parameters, to_budget);
}

Result<std::vector<BudgetRow>> SqlStore::add_to_budgets(std::span<const Spending> spent) {
  // What was spent in a period that the stored one has followed no longer counts.
  constexpr std::string_view kAdd = R"sql(
INSERT INTO budgets SELECT id, ?2, ?3, CASE WHEN ?4 > 0 THEN ?4 ELSE 0 END FROM sandboxes WHERE id = ?1
ON CONFLICT (sandbox, account) DO UPDATE SET
  began = CASE WHEN budgets.began + ?5 <= ?3 THEN ?3 ELSE budgets.began END,
  used = CASE WHEN budgets.began + ?5 <= ?3 THEN excluded.used
              WHEN ?3 + ?5 <= budgets.began THEN budgets.used
              WHEN budgets.used + ?4 > 0 THEN budgets.used + ?4 ELSE 0 END
RETURNING *)sql";
  Keys sandboxes;
  for (const Spending& each : spent) sandboxes.insert(each.row.sandbox);
  std::vector<BudgetRow> totals;
  const auto add = [&](Session& session) -> Result<> {
    for (const auto& [row, period] : spent) {
      EXEAT_TRY(session.queue(kAdd,
                              {row.sandbox, row.account, to_column(row.began), row.used,
                               period ? std::optional(period->count()) : std::nullopt},
                              collect(totals, to_budget)));
    }
    return {};
  };
  EXEAT_TRY(write(Topic::kBudgets, sandboxes, add));
  return totals;
}

}  // namespace exeat::store
