// The rows of the vault.
#include <fmt/format.h>

#include <algorithm>

#include "store/sql_store.h"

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

Parameters parameters_of(const MasterKeyRow& row) {
  return {row.source, row.derivation, Blob{row.proof}, Blob{row.checksum}};
}

Result<> insert_version(Session& session, const SealedRow& row, int64_t first) {
  const SecretRef& ref = row.ref;
  const int64_t version = row.version;
  EXEAT_TRY(
      session.queue("INSERT INTO secrets VALUES (?1, ?2, ?3, ?4) ON CONFLICT (owner, name) "
                    "DO UPDATE SET first_version = ?3, last_version = ?4",
                    {ref.owner, ref.name, first, version}));
  EXEAT_TRY(
      session.queue("DELETE FROM secret_versions WHERE owner = ?1 AND name = ?2 AND version < ?3",
                    {ref.owner, ref.name, first}));
  return session.queue("INSERT INTO secret_versions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
                       {ref.owner, ref.name, version, to_column(row.created), Blob{row.wrapped_key},
                        Blob{row.sealed_value}, to_column(row.expires)});
}

}  // namespace

Result<std::optional<MasterKeyRow>> SqlStore::master_key() {
  std::optional<MasterKeyRow> key;
  EXEAT_TRY(read("SELECT * FROM master_key", {}, [&](const Columns& row) {
    key = {.source = row.bytes(1),
           .derivation = row.bytes(2),
           .proof = row.bytes(3),
           .checksum = row.bytes(4)};
  }));
  return key;
}

Result<> SqlStore::add_master_key(const MasterKeyRow& row) {
  const bool is_added = EXEAT_TRY(
      change(Topic::kMasterKey, {},
             "INSERT INTO master_key VALUES (1, ?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING RETURNING 1",
             parameters_of(row)));
  if (!is_added) return fail("the vault {} has a master key already; use that", location());
  return {};
}

Result<> SqlStore::replace_master_key(const MasterKeyRow& row, const Rewrap& rewrap) {
  return write(Topic::kMasterKey, {}, [&](Session& session) -> Result<> {
    std::vector<SealedRow> versions;
    EXEAT_TRY(session.query("SELECT * FROM secret_versions", {}, collect(versions, to_sealed)));
    for (const SealedRow& version : versions) {
      const std::string wrapped = EXEAT_TRY(rewrap(version));
      EXEAT_TRY(session.queue(
          "UPDATE secret_versions SET wrapped_key = ?1 "
          "WHERE owner = ?2 AND name = ?3 AND version = ?4",
          {Blob{wrapped}, version.ref.owner, version.ref.name, int64_t{version.version}}));
    }
    EXEAT_TRY(session.queue("DELETE FROM master_key", {}));
    return session.queue("INSERT INTO master_key VALUES (1, ?1, ?2, ?3, ?4)", parameters_of(row));
  });
}

// One statement, so that the range and the versions are of one moment. A row with no key is a
// range.
std::string SqlStore::histories_where(std::string_view condition) {
  return fmt::format(
      "SELECT * FROM secret_versions WHERE {0} UNION ALL "
      "SELECT owner, name, last_version, first_version, NULL, NULL, NULL FROM secrets WHERE {0} "
      "ORDER BY version DESC",
      condition);
}

EachRow SqlStore::collect_histories(Histories& histories) {
  return [&histories](const Columns& row) {
    SecretHistory& history = histories[ref_in(row)];
    if (!row.is_null(4)) return history.rows.push_back(to_sealed(row));
    history.last = version_at(row, 2);
    history.first = version_at(row, 3);
  };
}

Result<SecretHistory> SqlStore::secret(const SecretRef& ref) {
  static const std::string kSelect = histories_where("owner = ?1 AND name = ?2");
  Histories found;
  EXEAT_TRY(read(kSelect, {ref.owner, ref.name}, collect_histories(found)));
  return std::move(found[ref]);
}

Result<std::vector<SealedRow>> SqlStore::newest_secrets() {
  return select(
      "SELECT * FROM secret_versions AS one WHERE version = (SELECT max(version) "
      "FROM secret_versions WHERE owner = one.owner AND name = one.name) ORDER BY name, owner",
      {}, to_sealed);
}

Result<bool> SqlStore::add_secrets(std::span<const NewVersion> versions) {
  Keys keys;
  for (const NewVersion& added : versions) keys.insert(key_of(added.row.ref));
  const bool is_routine = std::ranges::all_of(versions, &NewVersion::is_routine);
  std::vector<SecretHistory> ranges(versions.size());
  bool is_in_order = true;
  const auto add = [&](Session& session) -> Result<> {
    for (size_t i = 0; i < versions.size(); ++i) {
      const SecretRef& ref = versions[i].row.ref;
      EXEAT_TRY(session.query("SELECT * FROM secrets WHERE owner = ?1 AND name = ?2",
                              {ref.owner, ref.name}, [&range = ranges[i]](const Columns& row) {
                                range = {version_at(row, 2), version_at(row, 3)};
                              }));
      is_in_order = versions[i].row.version == int64_t{ranges[i].last} + 1;
      if (!is_in_order) return Error{};
      EXEAT_TRY(insert_version(session, versions[i].row,
                               std::max(ranges[i].first, versions[i].first_kept)));
    }
    return {};
  };
  const Result<> added = write(is_routine ? Topic::kRoutineSecrets : Topic::kSecrets, keys, add);
  if (is_in_order && !added) return added.error();
  return is_in_order;
}

Result<bool> SqlStore::remove_secret(const SecretRef& ref) {
  bool was_there = false;
  const Parameters named{ref.owner, ref.name};
  const auto remove = [&](Session& session) -> Result<> {
    EXEAT_TRY(
        session.queue("DELETE FROM secret_versions WHERE owner = ?1 AND name = ?2 RETURNING 1",
                      named, raise(was_there)));
    EXEAT_TRY(session.queue(
        "UPDATE secrets SET first_version = last_version + 1 "
        "WHERE owner = ?1 AND name = ?2 AND first_version != last_version + 1 RETURNING 1",
        named, raise(was_there)));
    return session.queue("DELETE FROM secret_uses WHERE owner = ?1 AND name = ?2", named);
  };
  EXEAT_TRY(write(Topic::kSecrets, {key_of(ref)}, remove));
  return was_there;
}

Result<> SqlStore::remove_secrets_of(const std::string& owner) {
  return write(Topic::kOwnersOfSecrets, {owner}, [&](Session& session) -> Result<> {
    for (const std::string_view table : {"secret_versions", "secrets", "secret_uses"}) {
      EXEAT_TRY(session.queue(fmt::format("DELETE FROM {} WHERE owner = ?1", table), {owner}));
    }
    return {};
  });
}

Result<std::vector<UseRow>> SqlStore::uses() {
  return select("SELECT * FROM secret_uses", {}, to_use);
}

Result<> SqlStore::put_uses(std::span<const UseRow> rows) {
  return write(Topic::kNothing, {}, [&](Session& session) -> Result<> {
    for (const UseRow& row : rows) {
      EXEAT_TRY(session.queue(
          "INSERT INTO secret_uses SELECT owner, name, ?1, ?2, ?3 FROM secrets "
          "WHERE owner = ?4 AND name = ?5 AND first_version <= last_version "
          "ON CONFLICT (owner, name) DO UPDATE SET time = ?1, sandbox = excluded.sandbox, "
          "sandbox_name = excluded.sandbox_name WHERE secret_uses.time <= ?1",
          {to_column(row.time), row.sandbox, row.sandbox_name, row.ref.owner, row.ref.name}));
    }
    return {};
  });
}

}  // namespace exeat::store
