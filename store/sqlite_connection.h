#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/clock.h"
#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

// The little of SQLite's interface that the store needs, with errors that a person can act on.
namespace exeat::store {

struct Blob {
  std::string_view bytes;
};

using Parameter = std::variant<std::string_view, Blob, int64_t, std::optional<int64_t>>;
using Parameters = std::initializer_list<Parameter>;

inline int64_t to_column(WallTime time) { return time.time_since_epoch().count(); }
inline std::optional<int64_t> to_column(std::optional<WallTime> time) {
  return time ? std::optional(to_column(*time)) : std::nullopt;
}

// The current row of a query.
class Columns {
 public:
  explicit Columns(sqlite3_stmt* statement) : statement_(statement) {}

  // Text or a blob.
  std::string bytes(int index) const;
  int64_t integer(int index) const;
  bool is_null(int index) const;
  WallTime time(int index) const { return WallTime(Duration(integer(index))); }
  std::optional<WallTime> optional_time(int index) const {
    return is_null(index) ? std::nullopt : std::optional(time(index));
  }

 private:
  sqlite3_stmt* statement_;
};

// For one thread at a time.
class Connection {
 public:
  // Never makes the file.
  static Result<Connection> open(const std::string& path);
  // An empty database in memory. `path` stands in errors.
  static Result<Connection> in_memory(const std::string& path);

  // Runs any number of statements.
  Result<> script(const std::string& sql);
  Result<> query(std::string_view sql, Parameters parameters,
                 const std::function<void(const Columns&)>& each_row);
  // Returns how many rows the statement changed.
  Result<int64_t> change(std::string_view sql, Parameters parameters);
  // The first column of the last row, as text.
  Result<std::string> text_of(std::string_view sql);
  Result<int64_t> integer_of(std::string_view sql);
  // Keeps all of what `work` does, or on an error none of it.
  Result<> transaction(const std::function<Result<>()>& work);

  // The bytes of a file that would hold this database.
  Result<std::string> image();
  // The same database, in memory.
  Result<Connection> copy();

  const std::string& path() const { return path_; }

 private:
  struct Closer {
    void operator()(sqlite3* database) const;
  };

  static Result<Connection> connect(const std::string& target, const std::string& path);
  Error last_error() const;

  std::unique_ptr<sqlite3, Closer> database_;
  std::string path_;
};

Error damaged(std::string_view path, std::string_view symptom);

}  // namespace exeat::store
