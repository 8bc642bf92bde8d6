#include <mutex>

#include "store/sql_store.h"
#include "store/sqlite/file.h"

namespace exeat::store {
namespace {

// Its one connection is the file's only writer, so there is nobody to tell of a change.
class SqliteStore final : public SqlStore {
 public:
  explicit SqliteStore(SqliteConnection database) : database_(std::move(database)) {}

  Result<std::unique_ptr<Store>> copy() override {
    const std::scoped_lock lock(mutex_);
    SqliteConnection copied = EXEAT_TRY(database_.copy());
    return std::make_unique<SqliteStore>(std::move(copied));
  }

  Result<std::string> image() override {
    const std::scoped_lock lock(mutex_);
    return database_.image();
  }

  const std::string& location() const override { return database_.path(); }

  Result<> with_all_rows(const Work& work) override { return write(Topic::kNothing, {}, work); }

 private:
  Result<> read(std::string_view sql, const Parameters& parameters, EachRow each_row) override {
    const std::scoped_lock lock(mutex_);
    return database_.query(sql, parameters, std::move(each_row));
  }

  Result<> write(Topic /*topic*/, const Keys& /*keys*/, const Work& work) override {
    const std::scoped_lock lock(mutex_);
    return database_.transaction([&] { return work(database_); });
  }

  std::mutex mutex_;
  SqliteConnection database_;
};

}  // namespace

Result<std::unique_ptr<Store>> create_sqlite(const std::string& path) {
  EXEAT_TRY(create_database(path));
  return open_sqlite(path);
}

Result<std::unique_ptr<Store>> open_sqlite(const std::string& path) {
  SqliteConnection database = EXEAT_TRY(open_database(path));
  return std::make_unique<SqliteStore>(std::move(database));
}

Result<std::unique_ptr<Store>> create_in_memory(const std::string& location) {
  SqliteConnection database = EXEAT_TRY(database_in_memory(location));
  return std::make_unique<SqliteStore>(std::move(database));
}

}  // namespace exeat::store
