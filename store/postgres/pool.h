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

  // From set_away() to set_back(), use() fails at once with the cause.
  void set_away(Error cause);
  // Does nothing if there has been a stall since `stalls` was read.
  void set_back(uint64_t stalls);
  // While it is watched, work that stalls sets it away too. So callers wait for a server that
  // hangs only once, and whoever watches must see it work again.
  void set_watched(bool is_watched);
  uint64_t stalls();

 private:
  // Null if a new one may be opened.
  Result<std::unique_ptr<PostgresConnection>> take();

  const PostgresOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<PostgresConnection>> idle_;
  size_t in_use_ = 0;
  std::optional<Error> away_;
  bool is_watched_ = false;
  uint64_t stalls_ = 0;
};

}  // namespace exeat::store
