#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/pinned.h"
#include "base/secret.h"
#include "store/fleet.h"
#include "store/sql.h"

struct pg_conn;

namespace exeat::store {

// What libpq is given to connect.
class PostgresOptions {
 public:
  // Also takes libpq's variables, now, because a gateway wipes its environment.
  static Result<PostgresOptions> of(const PostgresAddress& address);

  // For messages. It holds no password.
  const std::string& location() const { return location_; }

 private:
  friend class PostgresConnection;

  std::map<std::string, Secret> values_;
  std::string password_file_;
  std::string location_;
};

// One connection, in libpq's pipeline mode. No wait is without a limit. After any failure it is
// broken for good, which also rolls its transaction back.
class PostgresConnection final : public Session, Pinned {
 public:
  // For connecting, and for a server that sends nothing.
  static constexpr std::chrono::seconds kPatience{5};

  static Result<std::unique_ptr<PostgresConnection>> open(const PostgresOptions& options);
  PostgresConnection(pg_conn* connection, std::string location);
  ~PostgresConnection();

  Result<> queue(std::string_view sql, const Parameters& parameters,
                 EachRow each_row = {}) override;
  Result<> query(std::string_view sql, const Parameters& parameters, EachRow each_row) override;
  // Waits for all that is queued. Outside BEGIN and COMMIT, that was one transaction.
  Result<> settle();

  // False if it has failed, or the server has hung up. It waits for nothing.
  bool is_sound();
  // Whether a notification has come since the last call.
  bool take_notifications();
  int fd() const;

 private:
  Result<> prepare(std::string_view sql, const Parameters& parameters);
  Result<> await_result();
  Result<> take_result(const EachRow& each_row);
  Error broken(std::string_view cause);

  pg_conn* connection_;
  std::string location_;
  // The name of each prepared statement, by its text.
  std::map<std::string, std::string, std::less<>> prepared_;
  std::deque<EachRow> queued_;
  std::optional<Error> failure_;
};

}  // namespace exeat::store
