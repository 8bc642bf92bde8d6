#include <map>
#include <mutex>

#include "store/sqlite_file.h"
#include "store/store.h"

namespace exeat::store {
namespace {

int64_t to_column(WallTime time) { return time.time_since_epoch().count(); }

std::optional<int64_t> to_column(std::optional<WallTime> time) {
  return time ? std::optional(to_column(*time)) : std::nullopt;
}

WallTime time_at(const Columns& row, int index) { return WallTime(Duration(row.integer(index))); }

std::optional<WallTime> optional_time_at(const Columns& row, int index) {
  return row.is_null(index) ? std::nullopt : std::optional(time_at(row, index));
}

uint32_t version_at(const Columns& row, int index) {
  return static_cast<uint32_t>(row.integer(index));
}

SandboxRow to_sandbox(const Columns& row) {
  return {.id = row.bytes(0),
          .name = row.bytes(1),
          .kind = row.bytes(2),
          .identity = row.bytes(3),
          .profile = row.bytes(4),
          .user = row.bytes(5),
          .additions = row.bytes(6),
          .created = time_at(row, 7),
          .expires = optional_time_at(row, 8),
          .ended = optional_time_at(row, 9),
          .end_reason = row.bytes(10),
          .names = row.bytes(11)};
}

MarkRow to_mark(const Columns& row) {
  return {.mark = row.bytes(1),
          .earned = time_at(row, 2),
          .cause = row.bytes(3),
          .request = row.bytes(4)};
}

SealedRow to_sealed(const Columns& row) {
  return {.ref = {.name = row.bytes(1), .owner = row.bytes(0)},
          .version = version_at(row, 2),
          .created = time_at(row, 3),
          .wrapped_key = row.bytes(4),
          .sealed_value = row.bytes(5)};
}

// `SELECT *` is safe here: opening has checked the columns and their order.
class SqliteStore final : public Store {
 public:
  explicit SqliteStore(Connection database) : database_(std::move(database)) {}

  Result<std::vector<SandboxRow>> sandboxes() override {
    const std::scoped_lock lock(mutex_);
    std::vector<SandboxRow> rows;
    EXEAT_TRY(database_.query("SELECT * FROM sandboxes ORDER BY created, id", {},
                              [&](const Columns& row) { rows.push_back(to_sandbox(row)); }));
    std::map<std::string, std::vector<MarkRow>> marks;
    EXEAT_TRY(database_.query("SELECT * FROM marks ORDER BY mark", {}, [&](const Columns& row) {
      marks[row.bytes(0)].push_back(to_mark(row));
    }));
    for (SandboxRow& row : rows) {
      if (auto found = marks.extract(row.id)) row.marks = std::move(found.mapped());
    }
    return rows;
  }

  Result<> put_sandbox(const SandboxRow& row) override {
    const std::scoped_lock lock(mutex_);
    return database_.transaction([&]() -> Result<> {
      EXEAT_TRY(database_.change(
          "INSERT OR REPLACE INTO sandboxes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          {row.id, row.name, row.kind, row.identity, row.profile, row.user, row.additions,
           to_column(row.created), to_column(row.expires), to_column(row.ended), row.end_reason,
           row.names}));
      for (const MarkRow& mark : row.marks) {
        EXEAT_TRY(database_.change(
            "INSERT INTO marks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            {row.id, mark.mark, to_column(mark.earned), mark.cause, mark.request}));
      }
      return {};
    });
  }

  Result<> remove_sandbox(const std::string& id) override {
    const std::scoped_lock lock(mutex_);
    return database_.transaction([&]() -> Result<> {
      EXEAT_TRY(database_.change("DELETE FROM sandboxes WHERE id = ?", {id}));
      EXEAT_TRY(database_.change("DELETE FROM marks WHERE sandbox = ?", {id}));
      return {};
    });
  }

  Result<std::optional<MasterKeyRow>> master_key() override {
    const std::scoped_lock lock(mutex_);
    std::optional<MasterKeyRow> key;
    EXEAT_TRY(database_.query("SELECT * FROM master_key", {}, [&](const Columns& row) {
      key = {.source = row.bytes(1),
             .derivation = row.bytes(2),
             .proof = row.bytes(3),
             .checksum = row.bytes(4)};
    }));
    return key;
  }

  Result<> add_master_key(const MasterKeyRow& row) override {
    const std::scoped_lock lock(mutex_);
    const int64_t added = EXEAT_TRY(
        database_.change("INSERT INTO master_key VALUES (1, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                         {row.source, row.derivation, Blob{row.proof}, Blob{row.checksum}}));
    if (added == 0) return fail("the vault {} has a master key already; use that", location());
    return {};
  }

  Result<SecretHistory> secret(const SecretRef& ref) override {
    const std::scoped_lock lock(mutex_);
    SecretHistory history = EXEAT_TRY(version_range(ref));
    EXEAT_TRY(database_.query(
        "SELECT * FROM secret_versions WHERE owner = ? AND name = ? ORDER BY version DESC",
        {ref.owner, ref.name},
        [&](const Columns& row) { history.rows.push_back(to_sealed(row)); }));
    return history;
  }

  Result<std::vector<SealedRow>> newest_secrets() override {
    const std::scoped_lock lock(mutex_);
    std::vector<SealedRow> rows;
    // Beside max(), SQLite takes the other columns from the row that has the maximum.
    EXEAT_TRY(database_.query(
        "SELECT *, max(version) FROM secret_versions GROUP BY name, owner ORDER BY name, owner", {},
        [&](const Columns& row) { rows.push_back(to_sealed(row)); }));
    return rows;
  }

  Result<bool> add_secret(const SealedRow& row) override {
    const std::scoped_lock lock(mutex_);
    const SecretHistory range = EXEAT_TRY(version_range(row.ref));
    const int64_t version = row.version;
    if (version != int64_t{range.last} + 1) return false;
    const auto insert = [&]() -> Result<> {
      EXEAT_TRY(database_.change("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?)",
                                 {row.ref.owner, row.ref.name, int64_t{range.first}, version}));
      EXEAT_TRY(database_.change("INSERT INTO secret_versions VALUES (?, ?, ?, ?, ?, ?)",
                                 {row.ref.owner, row.ref.name, version, to_column(row.created),
                                  Blob{row.wrapped_key}, Blob{row.sealed_value}}));
      return {};
    };
    EXEAT_TRY(database_.transaction(insert));
    return true;
  }

  Result<bool> remove_secret(const SecretRef& ref) override {
    const std::scoped_lock lock(mutex_);
    int64_t changed = 0;
    const auto remove = [&]() -> Result<> {
      changed += EXEAT_TRY(database_.change(
          "DELETE FROM secret_versions WHERE owner = ? AND name = ?", {ref.owner, ref.name}));
      changed += EXEAT_TRY(
          database_.change("UPDATE secrets SET first_version = last_version + 1 "
                           "WHERE owner = ? AND name = ? AND first_version != last_version + 1",
                           {ref.owner, ref.name}));
      return {};
    };
    EXEAT_TRY(database_.transaction(remove));
    return changed > 0;
  }

  Result<> remove_secrets_of(const std::string& owner) override {
    const std::scoped_lock lock(mutex_);
    return database_.transaction([&]() -> Result<> {
      EXEAT_TRY(database_.change("DELETE FROM secret_versions WHERE owner = ?", {owner}));
      EXEAT_TRY(database_.change("DELETE FROM secrets WHERE owner = ?", {owner}));
      return {};
    });
  }

  const std::string& location() const override { return database_.path(); }

 private:
  // A history without its rows.
  Result<SecretHistory> version_range(const SecretRef& ref) {
    SecretHistory history;
    EXEAT_TRY(database_.query("SELECT * FROM secrets WHERE owner = ? AND name = ?",
                              {ref.owner, ref.name}, [&](const Columns& row) {
                                history.first = version_at(row, 2);
                                history.last = version_at(row, 3);
                              }));
    return history;
  }

  std::mutex mutex_;
  Connection database_;
};

}  // namespace

Result<std::unique_ptr<Store>> create_sqlite(const std::string& path) {
  EXEAT_TRY(create_database(path));
  return open_sqlite(path);
}

Result<std::unique_ptr<Store>> open_sqlite(const std::string& path) {
  Connection database = EXEAT_TRY(open_database(path));
  return std::make_unique<SqliteStore>(std::move(database));
}

}  // namespace exeat::store
