// The copy of each gateway's audit log.
#include "store/postgres/postgres_store.h"

namespace exeat::store {
namespace {

StretchRow to_stretch(const Columns& row) {
  return {.first_seq = static_cast<uint64_t>(row.integer(1)),
          .last_seq = static_cast<uint64_t>(row.integer(2)),
          .earliest = row.time(3),
          .latest = row.time(4),
          .types = row.bytes(5),
          .last_hash = row.bytes(6),
          .packed = row.bytes(7)};
}

}  // namespace

Result<CopyEnd> PostgresStore::end_of_copy(const std::string& gateway) {
  CopyEnd end;
  EXEAT_TRY(read(
      "SELECT last_seq, last_hash, head FROM (SELECT * FROM log_heads WHERE gateway = ?1) AS one "
      "FULL JOIN (SELECT last_seq, last_hash FROM log_stretches WHERE gateway = ?1 "
      "ORDER BY last_seq DESC LIMIT 1) AS newest ON TRUE",
      {gateway}, [&end](const Columns& row) {
        end = {static_cast<uint64_t>(row.integer(0)), row.bytes(1), row.bytes(2)};
      }));
  return end;
}

Result<> PostgresStore::add_stretch(const std::string& gateway, const StretchRow& row,
                                    const std::string& head) {
  return pool_.use([&](Session& session) -> Result<> {
    EXEAT_TRY(session.queue(
        "INSERT INTO log_stretches VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        {gateway, static_cast<int64_t>(row.first_seq), static_cast<int64_t>(row.last_seq),
         to_column(row.earliest), to_column(row.latest), row.types, row.last_hash, row.packed}));
    if (head.empty()) return {};
    return session.queue(
        "INSERT INTO log_heads VALUES (?1, ?2) ON CONFLICT (gateway) DO UPDATE SET head = ?2",
        {gateway, head});
  });
}

Result<std::vector<StretchRow>> PostgresStore::stretches(const StretchQuery& query) {
  return select(
      "SELECT * FROM log_stretches WHERE gateway = ?1 AND last_seq > ?2 AND latest >= ?3 AND "
      "earliest < ?4 AND (?5 = '' OR string_to_array(types, ' ') && string_to_array(?5, ' ')) "
      "ORDER BY last_seq LIMIT 16",
      {query.gateway, static_cast<int64_t>(query.after),
       to_column(query.since.value_or(WallTime::min())),
       to_column(query.until.value_or(WallTime::max())), query.types},
      to_stretch);
}

Result<> PostgresStore::remove_stretches_before(const std::string& gateway, uint64_t seq) {
  // A few at a time, so that the server is never silent for long.
  while (EXEAT_TRY(change_quietly(
      "DELETE FROM log_stretches WHERE gateway = ?1 AND last_seq IN (SELECT last_seq FROM "
      "log_stretches WHERE gateway = ?1 AND last_seq < ?2 ORDER BY last_seq LIMIT 256) RETURNING 1",
      {gateway, static_cast<int64_t>(seq)}))) {
  }
  return {};
}

}  // namespace exeat::store
