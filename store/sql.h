#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/clock.h"
#include "base/result.h"

// What SQLite and PostgreSQL have in common. A statement names its parameters ?1, ?2 and so on.
namespace exeat::store {

struct Blob {
  std::string_view bytes;
};

using Parameter = std::variant<std::string_view, Blob, int64_t, std::optional<int64_t>>;
using Parameters = std::vector<Parameter>;

inline int64_t to_column(WallTime time) { return time.time_since_epoch().count(); }
inline std::optional<int64_t> to_column(std::optional<WallTime> time) {
  return time ? std::optional(to_column(*time)) : std::nullopt;
}

// The current row of a query.
class Columns {
 public:
  // Text or a blob.
  virtual std::string bytes(int index) const = 0;
  virtual int64_t integer(int index) const = 0;
  virtual bool is_null(int index) const = 0;

  std::optional<int64_t> optional_integer(int index) const {
    return is_null(index) ? std::nullopt : std::optional(integer(index));
  }
  WallTime time(int index) const { return WallTime(Duration(integer(index))); }
  std::optional<WallTime> optional_time(int index) const {
    return is_null(index) ? std::nullopt : std::optional(time(index));
  }

 protected:
  ~Columns() = default;
};

using EachRow = std::function<void(const Columns&)>;

// For a statement whose RETURNING says only that it found something to do.
inline EachRow raise(bool& flag) {
  return [&flag](const Columns&) { flag = true; };
}

template <typename Row>
EachRow collect(std::vector<Row>& rows, Row (*convert)(const Columns&)) {
  return [&rows, convert](const Columns& row) { rows.push_back(convert(row)); };
}

// A connection, while one thread has it.
class Session {
 public:
  // Its rows and its error may come as late as the next query() or the end of the session, so that
  // a whole transaction takes one trip to a server. What `each_row` refers to must last as long.
  virtual Result<> queue(std::string_view sql, const Parameters& parameters,
                         EachRow each_row = {}) = 0;
  virtual Result<> query(std::string_view sql, const Parameters& parameters, EachRow each_row) = 0;

 protected:
  ~Session() = default;
};

using Work = std::function<Result<>(Session&)>;

}  // namespace exeat::store
