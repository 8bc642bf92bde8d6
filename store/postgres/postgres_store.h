#pragma once

#include <atomic>
#include <mutex>

#include "store/postgres/pool.h"
#include "store/postgres/secret_mirror.h"
#include "store/sql_store.h"

namespace exeat::store {

class PostgresStore final : public SqlStore, Fleet {
 public:
  explicit PostgresStore(PostgresOptions options);

  // postgres_store.cc
  Result<bool> is_set_up();
  Result<bool> set_up(Store& sqlite, const std::string& gateway);
  Result<SecretHistory> secret(const SecretRef& ref) override;
  Result<> with_all_rows(const Work& work) override;
  Result<std::unique_ptr<Store>> copy() override;
  Result<std::string> image() override { return EXEAT_TRY(copy())->image(); }
  const std::string& location() const override { return pool_.options().location(); }
  Fleet* fleet() override { return this; }

 private:
  class Ear;

  // postgres_store.cc
  Result<> read(std::string_view sql, const Parameters& parameters, EachRow each_row) override;
  Result<> write(Topic topic, const Keys& keys, const Work& work) override;
  // One statement that nobody need hear of, and that waits for no other writer.
  Result<bool> change_quietly(std::string_view sql, const Parameters& parameters);
  std::string writer() const;
  uint64_t own_changes() const override { return own_changes_; }
  Result<int64_t> last_change() override;
  Result<std::vector<SandboxRow>> sandboxes_among(const Keys& ids) override;
  Result<std::optional<SandboxRow>> sandbox_with(const std::string& identity) override;
  Result<std::vector<BudgetRow>> budgets_of(const Keys& sandboxes) override;
  Result<std::vector<GrantRow>> grants_among(const Keys& ids) override;

  // subscription.cc
  Result<std::unique_ptr<Subscription>> subscribe(std::string_view unkept) override;
  Result<> forget_old_changes() override;

  // members.cc
  static Result<> read_members(Session& session, std::vector<MemberRow>& members);
  // Adds its row, or replaces it.
  static Result<> put_member(Session& session, const MemberRow& self, std::string_view state,
                             const std::string& process);
  Result<std::vector<MemberRow>> members() override;
  Result<> leave(const MemberRow& self) override;
  Result<bool> give_up_on(const MemberRow& member) override { return end(member, kSilent); }
  Result<bool> retire(const MemberRow& member) override { return end(member, kRetired); }
  Result<bool> end(const MemberRow& member, std::string_view state);
  Result<> forget(const MemberRow& member) override;

  // shared_rows.cc
  Result<std::vector<ApprovalRow>> approvals(const Keys* ids) override;
  Result<> add_approval(const ApprovalRow& row) override;
  Result<bool> add_ruling(const std::string& id, const std::string& sealed_ruling) override;
  Result<> remove_approval(const std::string& id) override;
  Result<bool> take_turn(const std::string& name, const std::string& gateway) override;
  Result<> give_turn_back(const std::string& name, const std::string& gateway) override;
  Result<std::vector<HoldRow>> holds() override;
  Result<bool> add_hold(const HoldRow& row) override;
  Result<> remove_hold(const std::string& name) override;

  // log_copies.cc
  Result<CopyEnd> end_of_copy(const std::string& gateway) override;
  Result<> add_stretch(const std::string& gateway, const StretchRow& row,
                       const std::string& head) override;
  Result<std::vector<StretchRow>> stretches(const StretchQuery& query) override;
  Result<> remove_stretches_before(const std::string& gateway, uint64_t seq) override;

  PostgresPool pool_;
  SecretMirror mirror_;
  std::atomic<uint64_t> own_changes_ = 0;
  // A process passes over the changes that bear its name. It takes a new one after a write that
  // failed, and may yet have been kept, so that it hears of that as if from another.
  const std::string process_;
  std::atomic<uint64_t> failed_writes_ = 0;
};

// For `= ANY(string_to_array(?1, ' '))`.
std::string with_spaces(const Keys& ids);

}  // namespace exeat::store
