#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "store/postgres/connection.h"

namespace exeat::store {

// The connections of one process. Any thread may call.
class PostgresPool : Pinned {
 public:
  static constexpr size_t kMostConnections = 4;

  explicit PostgresPool(PostgresOptions options) : options_(std::move(options)) {}

  const PostgresOptions& options() const { return options_; }

  // Runs `work`, and waits for what it has queued. A connection on which anything fails is closed.
  Result<> use(const Work& work);

  // While there is a cause, use() fails with it at once.
  void set_away(std::optional<Error> cause);

 private:
  // Null if a new one may be opened.
  Result<std::unique_ptr<PostgresConnection>> take();

  const PostgresOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<PostgresConnection>> idle_;
  size_t in_use_ = 0;
  std::optional<Error> away_;
};

}  // namespace exeat::store
