#include "store/sqlite_store.h"

#include <map>

#include "store/sqlite_file.h"

namespace exeat::store {
namespace {

SandboxRow to_sandbox(const Columns& row) {
  return {.id = row.bytes(0),
          .name = row.bytes(1),
          .kind = row.bytes(2),
          .identity = row.bytes(3),
          .profile = row.bytes(4),
          .user = row.bytes(5),
          .additions = row.bytes(6),
          .created = row.time(7),
          .expires = row.optional_time(8),
          .ended = row.optional_time(9),
          .end_reason = row.bytes(10),
          .names = row.bytes(11),
          .labels = row.bytes(12),
          .profile_claim = row.bytes(13)};
}

MarkRow to_mark(const Columns& row) {
  return {
      .mark = row.bytes(1), .earned = row.time(2), .cause = row.bytes(3), .request = row.bytes(4)};
}

GrantRow to_grant(const Columns& row) {
  return {.id = row.bytes(0),
          .sandbox = row.bytes(1),
          .credential = row.bytes(2),
          .opened = row.time(3),
          .expires = row.optional_time(4),
          .uses = row.is_null(5) ? std::nullopt : std::optional(row.integer(5)),
          .for_command = row.integer(6) != 0,
          .actor = row.bytes(7)};
}

}  // namespace

Result<std::vector<SandboxRow>> SqliteStore::sandboxes() {
  const std::scoped_lock lock(mutex_);
  std::vector<SandboxRow> rows =
      EXEAT_TRY(select("SELECT * FROM sandboxes ORDER BY created, id", {}, to_sandbox));
  std::map<std::string, std::vector<MarkRow>> marks;
  EXEAT_TRY(database_.query("SELECT * FROM marks ORDER BY mark", {}, [&](const Columns& row) {
    marks[row.bytes(0)].push_back(to_mark(row));
  }));
  for (SandboxRow& row : rows) {
    if (auto found = marks.extract(row.id)) row.marks = std::move(found.mapped());
  }
  return rows;
}

Result<> SqliteStore::put_sandbox(const SandboxRow& row) {
  const std::scoped_lock lock(mutex_);
  return database_.transaction([&]() -> Result<> {
    EXEAT_TRY(database_.change(
        "INSERT OR REPLACE INTO sandboxes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {row.id, row.name, row.kind, row.identity, row.profile, row.user, row.additions,
         to_column(row.created), to_column(row.expires), to_column(row.ended), row.end_reason,
         row.names, row.labels, row.profile_claim}));
    for (const MarkRow& mark : row.marks) {
      EXEAT_TRY(
          database_.change("INSERT INTO marks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                           {row.id, mark.mark, to_column(mark.earned), mark.cause, mark.request}));
    }
    return {};
  });
}

Result<> SqliteStore::remove_sandbox(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return database_.transaction([&]() -> Result<> {
    EXEAT_TRY(database_.change("DELETE FROM sandboxes WHERE id = ?", {id}));
    for (const std::string_view table : {"marks", "added_rules", "budgets"}) {
      EXEAT_TRY(database_.change(fmt::format("DELETE FROM {} WHERE sandbox = ?", table), {id}));
    }
    return {};
  });
}

Result<std::vector<GrantRow>> SqliteStore::grants() {
  const std::scoped_lock lock(mutex_);
  return select("SELECT * FROM grants ORDER BY opened, id", {}, to_grant);
}

Result<> SqliteStore::put_grant(const GrantRow& row) {
  const std::scoped_lock lock(mutex_);
  EXEAT_TRY(database_.change(
      "INSERT OR REPLACE INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      {row.id, row.sandbox, row.credential, to_column(row.opened), to_column(row.expires), row.uses,
       int64_t{row.for_command ? 1 : 0}, row.actor}));
  return {};
}

Result<> SqliteStore::remove_grant(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  EXEAT_TRY(database_.change("DELETE FROM grants WHERE id = ?", {id}));
  return {};
}

Result<std::unique_ptr<Store>> SqliteStore::copy() {
  const std::scoped_lock lock(mutex_);
  Connection copied = EXEAT_TRY(database_.copy());
  return std::make_unique<SqliteStore>(std::move(copied));
}

Result<std::string> SqliteStore::image() {
  const std::scoped_lock lock(mutex_);
  return database_.image();
}

Result<std::unique_ptr<Store>> create_sqlite(const std::string& path) {
  EXEAT_TRY(create_database(path));
  return open_sqlite(path);
}

Result<std::unique_ptr<Store>> open_sqlite(const std::string& path) {
  Connection database = EXEAT_TRY(open_database(path));
  return std::make_unique<SqliteStore>(std::move(database));
}

}  // namespace exeat::store
