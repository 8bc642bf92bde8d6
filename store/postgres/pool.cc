#include "store/postgres/pool.h"

namespace exeat::store {

Result<std::unique_ptr<PostgresConnection>> PostgresPool::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return away_ || in_use_ < kMostConnections; });
  if (away_) return *away_;
  ++in_use_;
  while (!idle_.empty()) {
    std::unique_ptr<PostgresConnection> connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection->is_sound()) return connection;
  }
  return nullptr;
}

Result<> PostgresPool::use(const Work& work) {
  std::unique_ptr<PostgresConnection> connection = EXEAT_TRY(take());
  const auto run = [&]() -> Result<> {
    if (!connection) connection = EXEAT_TRY(PostgresConnection::open(options_));
    EXEAT_TRY(work(*connection));
    return connection->settle();
  };
  Result<> done = run();
  const std::scoped_lock lock(mutex_);
  if (done) idle_.push_back(std::move(connection));
  --in_use_;
  changed_.notify_one();
  return done;
}

void PostgresPool::set_away(std::optional<Error> cause) {
  const std::scoped_lock lock(mutex_);
  away_ = std::move(cause);
  if (!away_) return;
  idle_.clear();
  changed_.notify_all();
}

}  // namespace exeat::store
