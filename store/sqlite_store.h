#pragma once

#include <mutex>

#include "store/sqlite_connection.h"
#include "store/store.h"

namespace exeat::store {

// `SELECT *` is safe here: opening has checked the columns and their order.
class SqliteStore final : public Store {
 public:
  explicit SqliteStore(Connection database) : database_(std::move(database)) {}

  // sqlite_store.cc
  Result<std::vector<SandboxRow>> sandboxes() override;
  Result<> put_sandbox(const SandboxRow& row) override;
  Result<> remove_sandbox(const std::string& id) override;
  Result<std::vector<GrantRow>> grants() override;
  Result<> put_grant(const GrantRow& row) override;
  Result<> remove_grant(const std::string& id) override;
  Result<std::unique_ptr<Store>> copy() override;
  Result<std::string> image() override;
  const std::string& location() const override { return database_.path(); }

  // sqlite_store_policy.cc
  Result<std::vector<RuleRow>> rules() override;
  Result<> add_rule(const RuleRow& row) override;
  Result<> remove_rule(const std::string& id) override;
  Result<std::vector<TokenRow>> tokens() override;
  Result<> add_token(const TokenRow& row) override;
  Result<> remove_token(const std::string& name) override;
  Result<std::vector<BudgetRow>> budgets() override;
  Result<> put_budgets(std::span<const BudgetRow> rows) override;

  // sqlite_store_secrets.cc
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

 private:
  // Takes the lock.
  Result<> write(std::string_view sql, Parameters parameters);
  // A history without its rows.
  Result<SecretHistory> version_range(const SecretRef& ref);
  Result<bool> insert(const NewVersion& added);

  template <typename Row>
  Result<std::vector<Row>> select(std::string_view sql, Parameters parameters,
                                  Row (*convert)(const Columns&)) {
    std::vector<Row> rows;
    EXEAT_TRY(database_.query(sql, parameters,
                              [&](const Columns& row) { rows.push_back(convert(row)); }));
    return rows;
  }

  std::mutex mutex_;
  Connection database_;
};

}  // namespace exeat::store
