// The gateways of the fleet.
#include "store/postgres/postgres_store.h"

namespace exeat::store {
namespace {

MemberRow to_member(const Columns& row) {
  return {.id = row.bytes(0),
          .host = row.bytes(1),
          .version = row.bytes(2),
          .revision = row.bytes(3),
          .grace = Duration(row.integer(4)),
          .applied = row.integer(5),
          .recorded = static_cast<uint64_t>(row.integer(6)),
          .state = row.bytes(7),
          .beats = row.integer(8),
          .seen = row.time(9),
          .silence = Duration(row.integer(10))};
}

// Its grants for commands are left to the others, who record their end.
Result<> end_what_is_open(Session& session, const std::string& gateway) {
  for (const std::string_view table : {"approvals", "turns"}) {
    EXEAT_TRY(session.queue(fmt::format("DELETE FROM {} WHERE gateway = ?1 AND NOT EXISTS "
                                        "(SELECT FROM gateways WHERE id = ?1 AND state = 'live')",
                                        table),
                            {gateway}));
  }
  return {};
}

}  // namespace

Result<> PostgresStore::read_members(Session& session, std::vector<MemberRow>& members) {
  return session.query(
      "SELECT id, host, version, revision, grace, applied, recorded, state, beats, "
      "(extract(epoch FROM seen) * 1000)::bigint, "
      "(extract(epoch FROM now() - seen) * 1000)::bigint FROM gateways ORDER BY id",
      {}, collect(members, to_member));
}

Result<> PostgresStore::put_member(Session& session, const MemberRow& self, std::string_view state,
                                   const std::string& process) {
  return session.queue(
      "INSERT INTO gateways VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0, now(), ?9) "
      "ON CONFLICT (id) DO UPDATE SET host = ?2, version = ?3, revision = ?4, grace = ?5, "
      "applied = ?6, recorded = ?7, state = ?8, beats = gateways.beats + 1, seen = now(), "
      "process = ?9",
      {self.id, self.host, self.version, self.revision, self.grace.count(), self.applied,
       static_cast<int64_t>(self.recorded), state, process});
}

Result<std::vector<MemberRow>> PostgresStore::members() {
  std::vector<MemberRow> all;
  EXEAT_TRY(pool_.use([&all](Session& session) { return read_members(session, all); }));
  return all;
}

Result<> PostgresStore::leave(const MemberRow& self) {
  return write(Topic::kMembers, {}, [&](Session& session) -> Result<> {
    EXEAT_TRY(put_member(session, self, kStopped, process_));
    return end_what_is_open(session, self.id);
  });
}

Result<bool> PostgresStore::end(const MemberRow& member, std::string_view state) {
  bool has_ended = false;
  const auto update = [&](Session& session) -> Result<> {
    EXEAT_TRY(session.queue(
        "UPDATE gateways SET state = ?1 WHERE id = ?2 AND beats = ?3 AND state = ?4 RETURNING 1",
        {state, member.id, member.beats, member.state}, raise(has_ended)));
    return end_what_is_open(session, member.id);
  };
  EXEAT_TRY(write(Topic::kMembers, {}, update));
  return has_ended;
}

Result<> PostgresStore::forget(const MemberRow& member) {
  EXEAT_TRY(change_quietly(
      "WITH gone AS (DELETE FROM gateways WHERE id = ?1 AND beats = ?2 RETURNING id), "
      "heads AS (DELETE FROM log_heads WHERE gateway IN (SELECT id FROM gone)) "
      "DELETE FROM log_stretches WHERE gateway IN (SELECT id FROM gone)",
      {member.id, member.beats}));
  return {};
}

}  // namespace exeat::store
