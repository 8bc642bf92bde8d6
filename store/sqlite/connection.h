#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "store/sql.h"

struct sqlite3;

// The little of SQLite's interface that the store needs, with errors that a person can act on.
namespace exeat::store {

// For one thread at a time.
class SqliteConnection final : public Session {
 public:
  // Never makes the file.
  static Result<SqliteConnection> open(const std::string& path);
  // An empty database in memory. `path` stands in errors.
  static Result<SqliteConnection> in_memory(const std::string& path);

  // Runs any number of statements.
  Result<> script(const std::string& sql);
  Result<> query(std::string_view sql, const Parameters& parameters, EachRow each_row) override;
  Result<> queue(std::string_view sql, const Parameters& parameters, EachRow each_row) override {
    return query(sql, parameters, std::move(each_row));
  }
  // The first column of the last row, as text.
  Result<std::string> text_of(std::string_view sql);
  Result<int64_t> integer_of(std::string_view sql);
  // Keeps all of what `work` does, or on an error none of it.
  Result<> transaction(const std::function<Result<>()>& work);

  // The bytes of a file that would hold this database.
  Result<std::string> image();
  // The same database, in memory.
  Result<SqliteConnection> copy();

  const std::string& path() const { return path_; }

 private:
  struct Closer {
    void operator()(sqlite3* database) const;
  };

  static Result<SqliteConnection> connect(const std::string& target, const std::string& path);
  Error last_error() const;

  std::unique_ptr<sqlite3, Closer> database_;
  std::string path_;
};

Error damaged(std::string_view path, std::string_view symptom);

}  // namespace exeat::store
