#pragma once

#include "store/fleet.h"
#include "store/sql.h"
#include "store/store.h"

namespace exeat::store {

// The statements that both databases run. Their tables have the same columns in the same order,
// which is what `SELECT *` relies on.
class SqlStore : public Store {
 public:
  // sql_store.cc
  Result<std::vector<SandboxRow>> sandboxes() override { return sandboxes_where("TRUE", {}); }
  Result<Keys> add_sandboxes(std::span<const SandboxRow> rows) override;
  Result<std::vector<MarkRow>> add_marks(const std::string& id,
                                         std::span<const MarkRow> marks) override;
  Result<bool> end_sandbox(const std::string& id, WallTime time,
                           const std::string& reason) override;
  Result<> put_names(const std::string& id, const std::string& names) override;
  Result<> remove_sandbox(const std::string& id) override;
  Result<std::vector<GrantRow>> grants() override { return grants_where("TRUE", {}); }
  Result<> add_grant(const GrantRow& row) override;
  Result<std::optional<int64_t>> spend_grant(const std::string& id) override;
  Result<bool> remove_grant(const std::string& id) override;

  // sql_store_policy.cc
  Result<std::vector<RuleRow>> rules() override;
  Result<> add_rule(const RuleRow& row) override;
  Result<bool> remove_rule(const std::string& id) override;
  Result<std::vector<TokenRow>> tokens() override;
  Result<bool> add_token(const TokenRow& row) override;
  Result<> remove_token(const std::string& digest) override;
  Result<std::vector<BudgetRow>> budgets() override { return budgets_where("TRUE", {}); }
  Result<std::vector<BudgetRow>> add_to_budgets(std::span<const Spending> spent) override;

  // sql_store_secrets.cc
  Result<std::optional<MasterKeyRow>> master_key() override;
  Result<> add_master_key(const MasterKeyRow& row) override;
  Result<> replace_master_key(const MasterKeyRow& row, const Rewrap& rewrap) override;
  Result<SecretHistory> secret(const SecretRef& ref) override;
  Result<std::vector<SealedRow>> newest_secrets() override;
  Result<bool> add_secrets(std::span<const NewVersion> versions) override;
  Result<bool> remove_secret(const SecretRef& ref) override;
  Result<> remove_secrets_of(const std::string& owner) override;
  Result<std::vector<UseRow>> uses() override;
  Result<> put_uses(std::span<const UseRow> rows) override;

 protected:
  using Histories = std::map<SecretRef, SecretHistory>;

  virtual Result<> read(std::string_view sql, const Parameters& parameters, EachRow each_row) = 0;
  // Keeps all of what `work` does, or on an error none of it. No two run at once, in any process.
  virtual Result<> write(Topic topic, const Keys& keys, const Work& work) = 0;

  // One statement. True if it returns a row.
  Result<bool> change(Topic topic, const Keys& keys, std::string_view sql,
                      const Parameters& parameters);

  template <typename Row>
  Result<std::vector<Row>> select(std::string_view sql, const Parameters& parameters,
                                  Row (*convert)(const Columns&)) {
    std::vector<Row> rows;
    EXEAT_TRY(read(sql, parameters, collect(rows, convert)));
    return rows;
  }

  // Each `condition` is a literal.
  Result<std::vector<SandboxRow>> sandboxes_where(std::string_view condition,
                                                  const Parameters& parameters);
  Result<std::vector<GrantRow>> grants_where(std::string_view condition,
                                             const Parameters& parameters);
  Result<std::vector<BudgetRow>> budgets_where(std::string_view condition,
                                               const Parameters& parameters);
  static std::string histories_where(std::string_view condition);
  static EachRow collect_histories(Histories& histories);
};

// Copies every row into tables that are empty.
Result<> copy_rows(Session& from, Session& to);

}  // namespace exeat::store
