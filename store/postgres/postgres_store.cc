#include "store/postgres/postgres_store.h"

#include <fmt/ranges.h>

#include "base/random.h"
#include "store/postgres/schema.h"

namespace exeat::store {
namespace {

// Its lock on the one row of `fleet` lasts until the commit. So writers take turns, as they do in
// SQLite, and changes become visible in the order of their numbers.
constexpr std::string_view kNumberTheChange = R"sql(
WITH next AS (UPDATE fleet SET last_change = last_change + 1 RETURNING last_change)
INSERT INTO changes SELECT last_change, ?1, ?2, ?3 FROM next
RETURNING number, pg_notify('exeat', ''))sql";

}  // namespace

std::string with_spaces(const Keys& ids) { return fmt::format("{}", fmt::join(ids, " ")); }

PostgresStore::PostgresStore(PostgresOptions options)
    : pool_(std::move(options)), process_(new_id(wall_now())) {}

std::string PostgresStore::writer() const {
  return fmt::format("{}.{}", process_, failed_writes_.load());
}

Result<> PostgresStore::read(std::string_view sql, const Parameters& parameters, EachRow each_row) {
  return pool_.use(
      [&](Session& session) { return session.queue(sql, parameters, std::move(each_row)); });
}

Result<> PostgresStore::write(Topic topic, const Keys& keys, const Work& work) {
  std::string joined;
  for (const std::string& key : keys) joined.append(key).push_back('\0');
  int64_t number = 0;
  bool may_be_kept = false;
  Result<> written = pool_.use([&](Session& session) -> Result<> {
    EXEAT_TRY(session.queue("BEGIN", {}));
    EXEAT_TRY(session.queue(kNumberTheChange, {writer(), static_cast<int64_t>(topic), joined},
                            [&number](const Columns& row) { number = row.integer(0); }));
    EXEAT_TRY(work(session));
    may_be_kept = true;
    return session.queue("COMMIT", {});
  });
  if (!written && may_be_kept) ++failed_writes_;
  if (!written) return written;
  ++own_changes_;
  if (topic == Topic::kSecrets || topic == Topic::kRoutineSecrets) {
    mirror_.note_own_change(keys, number);
  }
  return {};
}

Result<bool> PostgresStore::change_quietly(std::string_view sql, const Parameters& parameters) {
  bool has_row = false;
  EXEAT_TRY(read(sql, parameters, raise(has_row)));
  return has_row;
}

Result<int64_t> PostgresStore::last_change() {
  int64_t number = 0;
  EXEAT_TRY(read("SELECT last_change FROM fleet", {},
                 [&number](const Columns& row) { number = row.integer(0); }));
  return number;
}

Result<SecretHistory> PostgresStore::secret(const SecretRef& ref) {
  Result<SecretHistory> stored = SqlStore::secret(ref);
  if (stored) return stored;
  std::optional<SecretHistory> mirrored = mirror_.find(ref);
  return mirrored ? std::move(*mirrored) : std::move(stored);
}

Result<std::vector<SandboxRow>> PostgresStore::sandboxes_among(const Keys& ids) {
  return sandboxes_where("id = ANY(string_to_array(?1, ' '))", {with_spaces(ids)});
}

Result<std::optional<SandboxRow>> PostgresStore::sandbox_with(const std::string& identity) {
  std::vector<SandboxRow> rows = EXEAT_TRY(
      sandboxes_where("sha256(identity) = sha256(?1) AND kind IN ('address', 'jwt')", {identity}));
  if (rows.empty()) return std::nullopt;
  return std::move(rows.front());
}

Result<std::vector<BudgetRow>> PostgresStore::budgets_of(const Keys& sandboxes) {
  return budgets_where("sandbox = ANY(string_to_array(?1, ' '))", {with_spaces(sandboxes)});
}

Result<std::vector<GrantRow>> PostgresStore::grants_among(const Keys& ids) {
  return grants_where("id = ANY(string_to_array(?1, ' '))", {with_spaces(ids)});
}

Result<> PostgresStore::with_all_rows(const Work& work) {
  return pool_.use([&](Session& session) -> Result<> {
    EXEAT_TRY(session.queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", {}));
    // It holds up no writer, and its rows may take a while to put away.
    EXEAT_TRY(session.queue("SET LOCAL idle_in_transaction_session_timeout = '5min'", {}));
    EXEAT_TRY(work(session));
    return session.queue("COMMIT", {});
  });
}

Result<std::unique_ptr<Store>> PostgresStore::copy() {
  std::unique_ptr<Store> copied = EXEAT_TRY(create_in_memory(location()));
  EXEAT_TRY(with_all_rows([&](Session& from) {
    return copied->with_all_rows([&](Session& to) { return copy_rows(from, to); });
  }));
  return copied;
}

Result<bool> PostgresStore::is_set_up() {
  bool is_there = false;
  const auto look = [&](Session& session) -> Result<> {
    is_there = EXEAT_TRY(has_tables(session, location()));
    return {};
  };
  EXEAT_TRY(pool_.use(look));
  return is_there;
}

Result<bool> PostgresStore::set_up(Store& sqlite, const std::string& gateway) {
  bool is_new = false;
  const auto create = [&](Session& to) -> Result<> {
    EXEAT_TRY(to.queue("BEGIN", {}));
    is_new = EXEAT_TRY(create_tables(to, location()));
    if (is_new) {
      EXEAT_TRY(sqlite.with_all_rows([&to](Session& from) { return copy_rows(from, to); }));
      EXEAT_TRY(to.queue("UPDATE sandboxes SET gateway = ?1 WHERE kind = 'launched'", {gateway}));
    }
    return to.queue("COMMIT", {});
  };
  EXEAT_TRY(pool_.use(create));
  return is_new;
}

Result<std::unique_ptr<Store>> open_postgres(const PostgresAddress& address) {
  auto store = std::make_unique<PostgresStore>(EXEAT_TRY(PostgresOptions::of(address)));
  if (!EXEAT_TRY(store->is_set_up())) return nullptr;
  return store;
}

Result<bool> create_postgres(const PostgresAddress& address, Store& sqlite,
                             const std::string& gateway) {
  PostgresStore store(EXEAT_TRY(PostgresOptions::of(address)));
  return store.set_up(sqlite, gateway);
}

}  // namespace exeat::store
