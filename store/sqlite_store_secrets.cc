// The rows of the vault.
#include <algorithm>

#include "store/sqlite_store.h"

namespace exeat::store {
namespace {

uint32_t version_at(const Columns& row, int index) {
  return static_cast<uint32_t>(row.integer(index));
}

SecretRef ref_in(const Columns& row) { return {.name = row.bytes(1), .owner = row.bytes(0)}; }

SealedRow to_sealed(const Columns& row) {
  return {.ref = ref_in(row),
          .version = version_at(row, 2),
          .created = row.time(3),
          .wrapped_key = row.bytes(4),
          .sealed_value = row.bytes(5),
          .expires = row.optional_time(6)};
}

UseRow to_use(const Columns& row) { return {ref_in(row), row.time(2), row.bytes(3), row.bytes(4)}; }

}  // namespace

Result<std::optional<MasterKeyRow>> SqliteStore::master_key() {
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

Result<> SqliteStore::add_master_key(const MasterKeyRow& row) {
  const std::scoped_lock lock(mutex_);
  const int64_t added = EXEAT_TRY(
      database_.change("INSERT INTO master_key VALUES (1, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                       {row.source, row.derivation, Blob{row.proof}, Blob{row.checksum}}));
  if (added == 0) return fail("the vault {} has a master key already; use that", location());
  return {};
}

Result<> SqliteStore::replace_master_key(const MasterKeyRow& row, const Rewrap& rewrap) {
  const std::scoped_lock lock(mutex_);
  const auto versions = EXEAT_TRY(select("SELECT * FROM secret_versions", {}, to_sealed));
  return database_.transaction([&]() -> Result<> {
    for (const SealedRow& version : versions) {
      const std::string wrapped = EXEAT_TRY(rewrap(version));
      EXEAT_TRY(database_.change(
          "UPDATE secret_versions SET wrapped_key = ? WHERE owner = ? AND name = ? AND version = ?",
          {Blob{wrapped}, version.ref.owner, version.ref.name, int64_t{version.version}}));
    }
    EXEAT_TRY(database_.change("INSERT OR REPLACE INTO master_key VALUES (1, ?, ?, ?, ?)",
                               {row.source, row.derivation, Blob{row.proof}, Blob{row.checksum}}));
    return {};
  });
}

Result<SecretHistory> SqliteStore::secret(const SecretRef& ref) {
  const std::scoped_lock lock(mutex_);
  SecretHistory history = EXEAT_TRY(version_range(ref));
  history.rows = EXEAT_TRY(
      select("SELECT * FROM secret_versions WHERE owner = ? AND name = ? ORDER BY version DESC",
             {ref.owner, ref.name}, to_sealed));
  return history;
}

Result<std::vector<SealedRow>> SqliteStore::newest_secrets() {
  const std::scoped_lock lock(mutex_);
  // Beside max(), SQLite takes the other columns from the row that has the maximum.
  return select(
      "SELECT *, max(version) FROM secret_versions GROUP BY name, owner ORDER BY name, owner", {},
      to_sealed);
}

Result<bool> SqliteStore::add_secrets(std::span<const NewVersion> versions) {
  const std::scoped_lock lock(mutex_);
  bool is_in_order = true;
  const Result<> added = database_.transaction([&]() -> Result<> {
    for (const NewVersion& version : versions) {
      is_in_order = EXEAT_TRY(insert(version));
      if (!is_in_order) return Error{};
    }
    return {};
  });
  if (is_in_order && !added) return added.error();
  return is_in_order;
}

Result<bool> SqliteStore::insert(const NewVersion& added) {
  const SealedRow& row = added.row;
  const SecretHistory range = EXEAT_TRY(version_range(row.ref));
  const int64_t version = row.version;
  if (version != int64_t{range.last} + 1) return false;
  const int64_t first = std::max(range.first, added.first_kept);
  EXEAT_TRY(database_.change("INSERT OR REPLACE INTO secrets VALUES (?, ?, ?, ?)",
                             {row.ref.owner, row.ref.name, first, version}));
  if (first > range.first) {
    EXEAT_TRY(
        database_.change("DELETE FROM secret_versions WHERE owner = ? AND name = ? AND version < ?",
                         {row.ref.owner, row.ref.name, first}));
  }
  EXEAT_TRY(
      database_.change("INSERT INTO secret_versions VALUES (?, ?, ?, ?, ?, ?, ?)",
                       {row.ref.owner, row.ref.name, version, to_column(row.created),
                        Blob{row.wrapped_key}, Blob{row.sealed_value}, to_column(row.expires)}));
  return true;
}

Result<bool> SqliteStore::remove_secret(const SecretRef& ref) {
  const std::scoped_lock lock(mutex_);
  int64_t changed = 0;
  const auto remove = [&]() -> Result<> {
    changed += EXEAT_TRY(database_.change(
        "DELETE FROM secret_versions WHERE owner = ? AND name = ?", {ref.owner, ref.name}));
    changed += EXEAT_TRY(
        database_.change("UPDATE secrets SET first_version = last_version + 1 "
                         "WHERE owner = ? AND name = ? AND first_version != last_version + 1",
                         {ref.owner, ref.name}));
    EXEAT_TRY(database_.change("DELETE FROM secret_uses WHERE owner = ? AND name = ?",
                               {ref.owner, ref.name}));
    return {};
  };
  EXEAT_TRY(database_.transaction(remove));
  return changed > 0;
}

Result<> SqliteStore::remove_secrets_of(const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  return database_.transaction([&]() -> Result<> {
    EXEAT_TRY(database_.change("DELETE FROM secret_versions WHERE owner = ?", {owner}));
    EXEAT_TRY(database_.change("DELETE FROM secrets WHERE owner = ?", {owner}));
    EXEAT_TRY(database_.change("DELETE FROM secret_uses WHERE owner = ?", {owner}));
    return {};
  });
}

Result<std::vector<UseRow>> SqliteStore::uses() {
  const std::scoped_lock lock(mutex_);
  return select("SELECT * FROM secret_uses", {}, to_use);
}

Result<> SqliteStore::put_uses(std::span<const UseRow> rows) {
  const std::scoped_lock lock(mutex_);
  return database_.transaction([&]() -> Result<> {
    for (const UseRow& row : rows) {
      EXEAT_TRY(database_.change(
          "INSERT OR REPLACE INTO secret_uses SELECT owner, name, ?, ?, ? FROM secrets "
          "WHERE owner = ? AND name = ? AND first_version <= last_version",
          {to_column(row.time), row.sandbox, row.sandbox_name, row.ref.owner, row.ref.name}));
    }
    return {};
  });
}

Result<SecretHistory> SqliteStore::version_range(const SecretRef& ref) {
  SecretHistory history;
  EXEAT_TRY(database_.query("SELECT * FROM secrets WHERE owner = ? AND name = ?",
                            {ref.owner, ref.name}, [&](const Columns& row) {
                              history.first = version_at(row, 2);
                              history.last = version_at(row, 3);
                            }));
  return history;
}

}  // namespace exeat::store
