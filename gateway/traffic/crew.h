#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "gateway/channel/orders.h"
#include "gateway/traffic/archivist.h"
#include "gateway/traffic/directory.h"
#include "gateway/traffic/liaison.h"
#include "gateway/traffic/worker.h"

namespace exeat::gateway {

// The workers of the traffic process, and what they share. It carries out the key holder's orders
// on the thread of `loop`, but for those that are answered at once, which any thread may give.
class Crew : Pinned {
 public:
  // The channel must be closed before this goes.
  Crew(EventLoop& loop, Channel& channel, const tls::Interceptor& interceptor);

  bool has_halted() const { return has_halted_; }

  // crew.cc: the workers and their listeners.
  Result<> obey(orders::Hire order);
  Result<> obey(orders::Listen order);
  Result<> obey(const orders::StopListening& order);
  Result<> obey(orders::OpenGate order);
  orders::ReadGauges::Answer obey(orders::ReadGauges order);
  Result<> obey(orders::GiveNotice order);
  Result<> obey(orders::Drain order);
  bool obey(orders::AreIdle order);
  Result<> obey(orders::Halt order);

  // crew_terms.cc: what sandboxes may do, and what they have done.
  Result<> obey(const orders::Configure& order);
  Result<> obey(orders::Amend order);
  Result<> obey(orders::Update order);
  Result<> obey(const orders::Forget& order);
  Result<> obey(const orders::ForgetSecrets& order);
  Result<> obey(const orders::WithdrawSecret& order);
  Result<> obey(orders::ForgetLeaves order);
  std::vector<store::UseRow> obey(orders::TakeUses order);
  Result<std::string> obey(const orders::TakeNames& order);
  orders::TakeSpending::Answer obey(orders::TakeSpending order);
  Result<> obey(const orders::SetBudgets& order);
  orders::Inquire::Answer obey(const orders::Inquire& order);

 private:
  Worker::Commons commons_for(uint32_t workers);
  // Returns when all are done.
  Result<> on_each(const std::function<void(Worker&)>& work);
  void deal(Worker& acceptor, UniqueFd socket, const std::shared_ptr<const Door>& door);
  void watch_budgets(std::shared_ptr<const Sandbox> sandbox);

  EventLoop& loop_;
  Channel& channel_;
  const tls::Interceptor& interceptor_;
  Gate gate_;
  Liaison liaison_{channel_};
  IssuerKeys issuer_keys_{liaison_.issuer_key_sets()};
  Archivist archivist_{channel_};
  Directory directory_;
  std::shared_ptr<const config::Snapshot> config_;
  // Those that may have spent something since it was last taken.
  std::set<std::shared_ptr<const Sandbox>> spenders_;

  // All are hired before any other order. Replies may still be posted to them after they have
  // halted.
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::jthread> threads_;
  size_t listeners_opened_ = 0;
  std::atomic<size_t> connections_dealt_ = 0;
  std::atomic<bool> has_halted_ = false;
};

}  // namespace exeat::gateway
