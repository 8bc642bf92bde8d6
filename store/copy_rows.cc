// From one database to another, whatever their kinds.
#include <fmt/format.h>

#include <array>

#include "store/sql_store.h"

namespace exeat::store {
namespace {

struct Table {
  std::string_view name;
  // A letter for each column: text, blob or integer.
  std::string_view columns;
};

constexpr auto kTables = std::to_array<Table>({{"master_key", "ittbb"},
                                               {"secrets", "ttii"},
                                               {"secret_versions", "ttiibbi"},
                                               {"secret_uses", "ttitt"},
                                               {"sandboxes", "tttttttiiittttt"},
                                               {"marks", "ttitt"},
                                               {"grants", "tttiiiitt"},
                                               {"added_rules", "tttttttiitt"},
                                               {"api_tokens", "tttiit"},
                                               {"budgets", "ttii"}});

Result<> copy_row(const Columns& row, const Table& table, const std::string& insert, Session& to) {
  std::vector<std::string> texts(table.columns.size());
  Parameters values;
  for (int i = 0; i < std::ssize(table.columns); ++i) {
    if (table.columns[i] == 'i') {
      values.emplace_back(row.optional_integer(i));
      continue;
    }
    texts[i] = row.bytes(i);
    values.push_back(table.columns[i] == 'b' ? Parameter(Blob{texts[i]}) : Parameter(texts[i]));
  }
  return to.queue(insert, values);
}

}  // namespace

Result<> copy_rows(Session& from, Session& to) {
  for (const Table& table : kTables) {
    std::string insert = fmt::format("INSERT INTO {} VALUES (?1", table.name);
    for (size_t i = 2; i <= table.columns.size(); ++i) insert += fmt::format(", ?{}", i);
    insert += ')';
    Result<> copied;
    EXEAT_TRY(from.query(fmt::format("SELECT * FROM {}", table.name), {}, [&](const Columns& row) {
      if (copied) copied = copy_row(row, table, insert, to);
    }));
    EXEAT_TRY(copied);
  }
  return {};
}

}  // namespace exeat::store
