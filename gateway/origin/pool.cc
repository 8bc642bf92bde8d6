#include "gateway/origin/pool.h"

#include <algorithm>

namespace exeat::gateway {
namespace {

// How long an empty pool stays for the sake of its TLS ticket.
constexpr std::chrono::seconds kTicketKeepingTime{60};

}  // namespace

Pool::Pool(std::shared_ptr<Network> network, Route route, uint64_t max_connections,
           std::function<void(Pool&)> on_unused)
    : network_(std::move(network)),
      route_(std::move(route)),
      max_connections_(max_connections),
      connections_(network_->loop),
      serve_(network_->loop, EventLoop::Phase::kSend, [this] { serve_waiters(); }),
      unused_(network_->loop, [this, report = std::move(on_unused)] { report(*this); }) {}

void Pool::request(Waiter& waiter) {
  unused_.stop();
  OriginConnection* const connection = waiters_.empty() ? pick(waiter) : nullptr;
  if (connection != nullptr) return waiter.on_origin(*connection);
  waiters_.push_back(&waiter);
  serve_.schedule();
}

void Pool::cancel(Waiter& waiter) {
  std::erase(waiters_, &waiter);
  // Or requests that are cancelled at once could start dials without end.
  if (dialing_.size() > waiters_.size()) {
    dialing_.back()->abandon();
    drop(*dialing_.back());
  }
}

void Pool::shut_down() {
  shutting_down_ = true;
  for (OriginConnection* const connection : std::exchange(available_, {})) connection->shut_down();
  // Nobody can use its ticket now, and it keeps a whole config alive.
  if (connections_.empty() && waiters_.empty()) unused_.start(Duration(0));
}

OriginConnection* Pool::pick(const Waiter& waiter) {
  while (!available_.empty()) {
    OriginConnection* const connection = available_.back();
    if (connection->can_open() && !waiter.can_try_again() && connection->looks_closed()) {
      connection->shut_down();
    }
    if (connection->can_open()) return connection;
    available_.pop_back();
  }
  return nullptr;
}

void Pool::serve_waiters() {
  while (!waiters_.empty()) {
    Waiter& waiter = *waiters_.front();
    OriginConnection* const connection = pick(waiter);
    if (connection == nullptr) break;
    waiters_.pop_front();
    waiter.on_origin(*connection);
  }
  dial_as_needed();
  if (shutting_down_) return shut_down();
  if (connections_.empty()) {
    unused_.start(protocol_ == Protocol::kUnknown ? Duration(0) : kTicketKeepingTime);
  }
}

void Pool::dial_as_needed() {
  // Until the origin is known to speak only HTTP/1.1, one connection may be enough for all.
  const size_t needed =
      protocol_ == Protocol::kSerial ? waiters_.size() : std::min<size_t>(waiters_.size(), 1);
  while (dialing_.size() < needed) {
    OriginConnection::Owner& self = *this;
    dialing_.push_back(&connections_.add(
        std::make_unique<OriginConnection>(*network_, route_, resumption_, self)));
  }
}

void Pool::drop(OriginConnection& connection) {
  std::erase(available_, &connection);
  std::erase(dialing_, &connection);
  connections_.retire(connection);
  serve_.schedule();
}

void Pool::on_ready(OriginConnection& connection) {
  std::erase(dialing_, &connection);
  protocol_ = connection.is_multiplexed() ? Protocol::kMultiplexed : Protocol::kSerial;
  available_.push_back(&connection);
  // At once: were it to close unused before the end of the turn, the pool would dial for ever.
  serve_waiters();
}

void Pool::on_dial_failed(OriginConnection& connection, const Denial& denial) {
  drop(connection);
  const size_t still_served = protocol_ == Protocol::kSerial ? dialing_.size() : 0;
  while (waiters_.size() > still_served) {
    Waiter& waiter = *waiters_.front();
    waiters_.pop_front();
    waiter.on_no_origin(denial);
  }
}

void Pool::on_capacity(OriginConnection& connection) {
  if (!connection.can_open()) return;
  const bool is_surplus =
      shutting_down_ || route_.sandbox->usage.origin_connections > max_connections_;
  if (is_surplus && waiters_.empty() && !connection.has_streams()) return connection.shut_down();
  if (std::find(available_.rbegin(), available_.rend(), &connection) == available_.rend()) {
    available_.push_back(&connection);
  }
  if (!waiters_.empty()) serve_.schedule();
}

void Pool::on_gone(OriginConnection& connection) { drop(connection); }

}  // namespace exeat::gateway
