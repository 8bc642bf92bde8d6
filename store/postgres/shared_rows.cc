// What a single gateway keeps in memory or in its home: approvals, turns and legal holds.
#include "store/postgres/postgres_store.h"

namespace exeat::store {
namespace {

ApprovalRow to_approval(const Columns& row) {
  return {row.bytes(0), row.bytes(1), row.bytes(2), row.bytes(3)};
}

HoldRow to_hold(const Columns& row) {
  return {row.bytes(0), row.bytes(1), row.bytes(2), row.bytes(3)};
}

}  // namespace

Result<std::vector<ApprovalRow>> PostgresStore::approvals(const Keys* ids) {
  if (ids == nullptr) return select("SELECT * FROM approvals", {}, to_approval);
  return select("SELECT * FROM approvals WHERE id = ANY(string_to_array(?1, ' '))",
                {with_spaces(*ids)}, to_approval);
}

Result<> PostgresStore::add_approval(const ApprovalRow& row) {
  EXEAT_TRY(change(Topic::kApprovals, {row.id},
                   "INSERT INTO approvals VALUES (?1, ?2, ?3, '') ON CONFLICT (id) "
                   "DO UPDATE SET sealed_request = ?3, sealed_ruling = ''",
                   {row.id, row.gateway, row.sealed_request}));
  return {};
}

Result<bool> PostgresStore::add_ruling(const std::string& id, const std::string& sealed_ruling) {
  return change(
      Topic::kApprovals, {id},
      "UPDATE approvals SET sealed_ruling = ?2 WHERE id = ?1 AND sealed_ruling = '' RETURNING 1",
      {id, sealed_ruling});
}

Result<> PostgresStore::remove_approval(const std::string& id) {
  EXEAT_TRY(change(Topic::kApprovals, {id}, "DELETE FROM approvals WHERE id = ?1", {id}));
  return {};
}

Result<bool> PostgresStore::take_turn(const std::string& name, const std::string& gateway) {
  return change_quietly(
      "INSERT INTO turns VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET gateway = ?2 "
      "WHERE turns.gateway = ?2 OR NOT EXISTS "
      "(SELECT FROM gateways WHERE id = turns.gateway AND state = 'live') RETURNING 1",
      {name, gateway});
}

Result<> PostgresStore::give_turn_back(const std::string& name, const std::string& gateway) {
  EXEAT_TRY(change_quietly("DELETE FROM turns WHERE name = ?1 AND gateway = ?2", {name, gateway}));
  return {};
}

Result<std::vector<HoldRow>> PostgresStore::holds() {
  return select("SELECT * FROM holds ORDER BY placed, name", {}, to_hold);
}

Result<bool> PostgresStore::add_hold(const HoldRow& row) {
  return change_quietly(
      "INSERT INTO holds VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING RETURNING 1",
      {row.name, row.reason, row.placed, row.actor});
}

Result<> PostgresStore::remove_hold(const std::string& name) {
  EXEAT_TRY(change_quietly("DELETE FROM holds WHERE name = ?1", {name}));
  return {};
}

}  // namespace exeat::store
