#include "store/postgres/pool.h"

namespace exeat::store {
namespace {

// Less than any limit on a wait, and more than any failure takes that is no wait.
constexpr std::chrono::seconds kStall{3};

}  // namespace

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
  const Instant began = Instant::clock::now();
  Result<> done = run();
  const bool has_stalled = !done && Instant::clock::now() - began > kStall;
  const std::scoped_lock lock(mutex_);
  if (done) idle_.push_back(std::move(connection));
  if (has_stalled && is_watched_) {
    ++stalls_;
    away_ = done.error();
    idle_.clear();
  }
  --in_use_;
  changed_.notify_all();
  return done;
}

void PostgresPool::set_away(Error cause) {
  const std::scoped_lock lock(mutex_);
  away_ = std::move(cause);
  idle_.clear();
  changed_.notify_all();
}

void PostgresPool::set_back(uint64_t stalls) {
  const std::scoped_lock lock(mutex_);
  if (stalls == stalls_) away_.reset();
}

void PostgresPool::set_watched(bool is_watched) {
  const std::scoped_lock lock(mutex_);
  is_watched_ = is_watched;
  away_.reset();
}

uint64_t PostgresPool::stalls() {
  const std::scoped_lock lock(mutex_);
  return stalls_;
}

}  // namespace exeat::store
