// Sandboxes and their grants.
#include "store/sql_store.h"

#include <fmt/format.h>

namespace exeat::store {
namespace {

constexpr int kSandboxColumns = 15;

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
          .profile_claim = row.bytes(13),
          .gateway = row.bytes(14)};
}

MarkRow mark_at(const Columns& row, int first) {
  return {.mark = row.bytes(first + 1),
          .earned = row.time(first + 2),
          .cause = row.bytes(first + 3),
          .request = row.bytes(first + 4)};
}

GrantRow to_grant(const Columns& row) {
  return {.id = row.bytes(0),
          .sandbox = row.bytes(1),
          .credential = row.bytes(2),
          .opened = row.time(3),
          .expires = row.optional_time(4),
          .uses = row.optional_integer(5),
          .for_command = row.integer(6) != 0,
          .actor = row.bytes(7),
          .gateway = row.bytes(8)};
}

Result<> insert_marks(Session& session, const std::string& id, std::span<const MarkRow> marks) {
  for (const MarkRow& mark : marks) {
    EXEAT_TRY(
        session.queue("INSERT INTO marks SELECT id, ?2, ?3, ?4, ?5 FROM sandboxes WHERE id = ?1 "
                      "ON CONFLICT DO NOTHING",
                      {id, mark.mark, to_column(mark.earned), mark.cause, mark.request}));
  }
  return {};
}

}  // namespace

Result<bool> SqlStore::change(Topic topic, const Keys& keys, std::string_view sql,
                              const Parameters& parameters) {
  bool has_row = false;
  EXEAT_TRY(write(topic, keys, [&](Session& session) {
    return session.queue(sql, parameters, raise(has_row));
  }));
  return has_row;
}

Result<std::vector<SandboxRow>> SqlStore::sandboxes_where(std::string_view condition,
                                                          const Parameters& parameters) {
  std::vector<SandboxRow> rows;
  const auto add = [&rows](const Columns& row) {
    if (rows.empty() || rows.back().id != row.bytes(0)) rows.push_back(to_sandbox(row));
    if (!row.is_null(kSandboxColumns)) rows.back().marks.push_back(mark_at(row, kSandboxColumns));
  };
  EXEAT_TRY(read(fmt::format("SELECT * FROM sandboxes LEFT JOIN marks ON sandbox = id WHERE {} "
                             "ORDER BY created, id, mark",
                             condition),
                 parameters, add));
  return rows;
}

Result<Keys> SqlStore::add_sandboxes(std::span<const SandboxRow> rows) {
  Keys ids;
  for (const SandboxRow& row : rows) ids.insert(row.id);
  Keys added;
  const auto insert = [&](Session& session) -> Result<> {
    for (const SandboxRow& row : rows) {
      EXEAT_TRY(session.queue(
          "INSERT INTO sandboxes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, "
          "?14, ?15) ON CONFLICT DO NOTHING RETURNING id",
          {row.id, row.name, row.kind, row.identity, row.profile, row.user, row.additions,
           to_column(row.created), to_column(row.expires), to_column(row.ended), row.end_reason,
           row.names, row.labels, row.profile_claim, row.gateway},
          [&added](const Columns& id) { added.insert(id.bytes(0)); }));
      EXEAT_TRY(insert_marks(session, row.id, row.marks));
    }
    return {};
  };
  EXEAT_TRY(write(Topic::kSandboxes, ids, insert));
  return added;
}

Result<std::vector<MarkRow>> SqlStore::add_marks(const std::string& id,
                                                 std::span<const MarkRow> marks) {
  std::vector<MarkRow> all;
  const auto insert = [&](Session& session) -> Result<> {
    EXEAT_TRY(insert_marks(session, id, marks));
    return session.queue("SELECT * FROM marks WHERE sandbox = ?1 ORDER BY mark", {id},
                         [&all](const Columns& row) { all.push_back(mark_at(row, 0)); });
  };
  EXEAT_TRY(write(Topic::kSandboxes, {id}, insert));
  return all;
}

Result<bool> SqlStore::end_sandbox(const std::string& id, WallTime time,
                                   const std::string& reason) {
  return change(Topic::kSandboxes, {id},
                "UPDATE sandboxes SET ended = ?2, end_reason = ?3 WHERE id = ?1 AND ended IS NULL "
                "RETURNING 1",
                {id, to_column(time), reason});
}

Result<> SqlStore::put_names(const std::string& id, const std::string& names) {
  EXEAT_TRY(change(Topic::kSandboxes, {id}, "UPDATE sandboxes SET names = ?2 WHERE id = ?1",
                   {id, names}));
  return {};
}

Result<> SqlStore::remove_sandbox(const std::string& id) {
  return write(Topic::kSandboxes, {id}, [&](Session& session) -> Result<> {
    EXEAT_TRY(session.queue("DELETE FROM sandboxes WHERE id = ?1", {id}));
    for (const std::string_view table : {"marks", "added_rules", "budgets"}) {
      EXEAT_TRY(session.queue(fmt::format("DELETE FROM {} WHERE sandbox = ?1", table), {id}));
    }
    return {};
  });
}

Result<std::vector<GrantRow>> SqlStore::grants_where(std::string_view condition,
                                                     const Parameters& parameters) {
  return select(fmt::format("SELECT * FROM grants WHERE {} ORDER BY opened, id", condition),
                parameters, to_grant);
}

Result<> SqlStore::add_grant(const GrantRow& row) {
  EXEAT_TRY(change(
      Topic::kGrants, {row.id}, "INSERT INTO grants VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
      {row.id, row.sandbox, row.credential, to_column(row.opened), to_column(row.expires), row.uses,
       int64_t{row.for_command ? 1 : 0}, row.actor, row.gateway}));
  return {};
}

Result<std::optional<int64_t>> SqlStore::spend_grant(const std::string& id) {
  std::optional<int64_t> left;
  EXEAT_TRY(write(Topic::kGrants, {id}, [&](Session& session) {
    return session.queue(
        "UPDATE grants SET uses = uses - 1 WHERE id = ?1 AND uses > 0 RETURNING uses", {id},
        [&left](const Columns& row) { left = row.integer(0); });
  }));
  return left;
}

Result<bool> SqlStore::remove_grant(const std::string& id) {
  return change(Topic::kGrants, {id}, "DELETE FROM grants WHERE id = ?1 RETURNING 1", {id});
}

}  // namespace exeat::store
