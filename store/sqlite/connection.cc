#include "store/sqlite/connection.h"

#include <sqlite3.h>

#include "base/file.h"

namespace exeat::store {
namespace {

// How long to wait for another program, such as a backup, to let go of the file.
constexpr int kBusyTimeoutMs = 5000;

// Parameters outlive their statement, so SQLite need not copy them (a null destructor).
struct Binder {
  sqlite3_stmt* statement;
  int index;

  // SQLite would take the null pointer of an empty view for NULL.
  static const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, index, start_of(text), text.size(), nullptr, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, index, start_of(blob.bytes), blob.bytes.size(), nullptr);
  }
  int operator()(int64_t number) const { return sqlite3_bind_int64(statement, index, number); }
  int operator()(std::optional<int64_t> number) const {
    return number ? (*this)(*number) : sqlite3_bind_null(statement, index);
  }
};

class StatementColumns final : public Columns {
 public:
  explicit StatementColumns(sqlite3_stmt* statement) : statement_(statement) {}

  std::string bytes(int index) const override {
    const auto* const start = static_cast<const char*>(sqlite3_column_blob(statement_, index));
    if (start == nullptr) return {};
    return {start, static_cast<size_t>(sqlite3_column_bytes(statement_, index))};
  }
  int64_t integer(int index) const override { return sqlite3_column_int64(statement_, index); }
  bool is_null(int index) const override {
    return sqlite3_column_type(statement_, index) == SQLITE_NULL;
  }

 private:
  sqlite3_stmt* statement_;
};

}  // namespace

Error damaged(std::string_view path, std::string_view symptom) {
  return fail("the vault {} is damaged ({}); restore it from a backup", path, symptom);
}

void SqliteConnection::Closer::operator()(sqlite3* database) const { sqlite3_close(database); }

Result<SqliteConnection> SqliteConnection::open(const std::string& path) {
  // An absolute path cannot be taken for a URI or for ":memory:".
  return connect(canonical_path(path), path);
}

Result<SqliteConnection> SqliteConnection::in_memory(const std::string& path) {
  return connect(":memory:", path);
}

Result<SqliteConnection> SqliteConnection::connect(const std::string& target,
                                                   const std::string& path) {
  sqlite3* database = nullptr;
  const int status = sqlite3_open_v2(target.c_str(), &database,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  SqliteConnection connection;
  connection.database_.reset(database);
  connection.path_ = path;
  if (status != SQLITE_OK) return connection.last_error();
  sqlite3_busy_timeout(database, kBusyTimeoutMs);
  return connection;
}

Result<> SqliteConnection::script(const std::string& sql) {
  if (sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    return last_error();
  }
  return {};
}

Result<> SqliteConnection::query(std::string_view sql, const Parameters& parameters,
                                 EachRow each_row) {
  sqlite3_stmt* statement = nullptr;
  int status = sqlite3_prepare_v2(database_.get(), sql.data(), static_cast<int>(sql.size()),
                                  &statement, nullptr);
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement,
                                                                         sqlite3_finalize);
  int index = 0;
  for (const Parameter& parameter : parameters) {
    if (status == SQLITE_OK) status = std::visit(Binder{statement, ++index}, parameter);
  }
  if (status != SQLITE_OK) return last_error();
  for (status = sqlite3_step(statement); status == SQLITE_ROW; status = sqlite3_step(statement)) {
    if (each_row) each_row(StatementColumns(statement));
  }
  if (status != SQLITE_DONE) return last_error();
  return {};
}

Result<std::string> SqliteConnection::text_of(std::string_view sql) {
  std::string text;
  EXEAT_TRY(query(sql, {}, [&](const Columns& row) { text = row.bytes(0); }));
  return text;
}

Result<int64_t> SqliteConnection::integer_of(std::string_view sql) {
  int64_t number = 0;
  EXEAT_TRY(query(sql, {}, [&](const Columns& row) { number = row.integer(0); }));
  return number;
}

Result<> SqliteConnection::transaction(const std::function<Result<>()>& work) {
  EXEAT_TRY(script("BEGIN"));
  Result<> done = work();
  if (done) done = script("COMMIT");
  // After some errors SQLite has rolled back already.
  if (!done && sqlite3_get_autocommit(database_.get()) == 0) EXEAT_TRY(script("ROLLBACK"));
  return done;
}

Result<std::string> SqliteConnection::image() {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, decltype(&sqlite3_free)> bytes(
      sqlite3_serialize(database_.get(), "main", &size, 0), sqlite3_free);
  if (!bytes) return fail("no memory to make the vault {}; free some and try again", path_);
  return std::string(reinterpret_cast<const char*>(bytes.get()), size);
}

Result<SqliteConnection> SqliteConnection::copy() {
  SqliteConnection other = EXEAT_TRY(in_memory(path_));
  EXEAT_TRY(other.script("PRAGMA secure_delete = ON"));
  sqlite3_backup* const backup =
      sqlite3_backup_init(other.database_.get(), "main", database_.get(), "main");
  if (backup == nullptr) return other.last_error();
  const int status = sqlite3_backup_step(backup, -1);
  if (sqlite3_backup_finish(backup) != SQLITE_OK || status != SQLITE_DONE) {
    return fail("cannot copy the vault {}: {}; try again", path_, sqlite3_errstr(status));
  }
  return other;
}

Error SqliteConnection::last_error() const {
  sqlite3* const database = database_.get();
  const std::string_view words = sqlite3_errmsg(database);
  if (sqlite3_extended_errcode(database) == SQLITE_READONLY_DBMOVED) {
    return fail("the vault {} was moved or deleted while in use; put it back and restart exeat",
                path_);
  }
  switch (const int code = sqlite3_errcode(database)) {
    // Our statements are fixed, so one that does not compile means that the tables have changed.
    // SQLite's own words would quote the file.
    case SQLITE_ERROR: return damaged(path_, "its tables cannot be read");
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_CONSTRAINT: return damaged(path_, sqlite3_errstr(code));
    case SQLITE_BUSY:
      return fail("another program has locked the vault {}; close it and try again", path_);
    default:
      return fail("cannot use the vault {}: {}; check its permissions and the free space", path_,
                  words);
  }
}

}  // namespace exeat::store
