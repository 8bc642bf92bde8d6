// Added rules, API tokens and budgets.

#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/sqlite_store.h"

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

Result<> SqliteStore::write(std::string_view sql, Parameters parameters) {
  const std::scoped_lock lock(mutex_);
  EXEAT_TRY(database_.change(sql, parameters));
  return {};
}

Result<std::vector<RuleRow>> SqliteStore::rules() {
  const std::scoped_lock lock(mutex_);
  return select("SELECT * FROM added_rules ORDER BY created, id", {}, to_rule);
}

Result<> SqliteStore::add_rule(const RuleRow& row) {
  return write("INSERT INTO added_rules VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               {row.id, row.kind, row.text, row.profile, row.sandbox, row.credential, row.marks,
                to_column(row.created), to_column(row.expires), row.request, row.actor});
}

Result<> SqliteStore::remove_rule(const std::string& id) {
  return write("DELETE FROM added_rules WHERE id = ?", {id});
}

Result<std::vector<TokenRow>> SqliteStore::tokens() {
  const std::scoped_lock lock(mutex_);
  return select("SELECT * FROM api_tokens ORDER BY name", {}, to_token);
}

Result<> SqliteStore::add_token(const TokenRow& row) {
  return write(
      "INSERT INTO api_tokens VALUES (?, ?, ?, ?, ?, ?)",
      {row.name, row.role, row.digest, to_column(row.created), to_column(row.expires), row.actor});
}

Result<> SqliteStore::remove_token(const std::string& name) {
  return write("DELETE FROM api_tokens WHERE name = ?", {name});
}

Result<std::vector<BudgetRow>> SqliteStore::budgets() {
  const std::scoped_lock lock(mutex_);
  return select("SELECT * FROM budgets", {}, to_budget);
}

Result<> SqliteStore::put_budgets(std::span<const BudgetRow> rows) {
  const std::scoped_lock lock(mutex_);
  return database_.transaction([&]() -> Result<> {
    for (const BudgetRow& row : rows) {
      EXEAT_TRY(database_.change("INSERT OR REPLACE INTO budgets VALUES (?, ?, ?, ?)",
                                 {row.sandbox, row.account, to_column(row.began), row.used}));
    }
    return {};
  });
}

}  // namespace exeat::store
