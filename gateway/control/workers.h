#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "gateway/channel/channel.h"
#include "gateway/channel/orders.h"
#include "gateway/control/scribe.h"
#include "gateway/control/traffic_process.h"
#include "gateway/exchange/counters.h"
#include "gateway/fleet/gate.h"
#include "gateway/identity/registry.h"

namespace exeat::gateway {

// The traffic process, as the control thread sees it. Each call is one of gateway/channel/orders.h,
// and returns once every worker has acted on it, so a command that has returned is live. Until
// start() there are none, and calls do nothing.
class Workers : Pinned {
 public:
  using Entries = std::span<const Registry::Entry* const>;
  using OnRequest = decltype(Channel::Events::on_question);

  // No `count` means one for each core.
  Result<> start(std::unique_ptr<TrafficProcess> process, uint32_t count, audit::Log& log,
                 OnRequest on_request);
  bool have_started() const { return process_ != nullptr; }
  // After it, only what has been counted can be asked for.
  void halt();
  // No request comes after it, and no other thread may call any more.
  void dismiss();

  void configure(const std::shared_ptr<const config::Snapshot>& config, tls::Roots roots,
                 std::vector<SocketAddress> consoles);
  // After Registry::amend(), with the same id.
  void amend(Registry& registry, const std::string& id = {});
  void update(Entries entries);
  void update(const Registry::Entry& entry);
  void forget(const Registry::Entry& entry);
  // Errands may call this one too.
  void forget_secrets(const std::set<SecretRef>& secrets);
  void withdraw(const SecretRef& secret);
  void forget_leaves();

  Result<> listen(const orders::Listen& order);
  void stop_listening(const std::string& name);

  // The latest use of each secret since the last call.
  std::vector<store::UseRow> take_uses();
  Result<std::string> take_names(const Registry::Entry& entry);
  orders::TakeSpending::Answer take_spending();
  void set_budgets(const orders::SetBudgets& order);

  Counters::Totals totals() const;
  Duration longest_stall() const;
  // Null for all together.
  orders::Inquire::Answer inquire(const Registry::Entry* entry) const;

  // The follower may call these two.
  void open_gate_until(Instant time);
  const Gate& gate() const { return gate_; }

  void give_notice();
  void drain();
  bool are_idle();

 private:
  template <typename Message>
  auto give(const Message& order) const;
  template <typename Message>
  auto insist_on(const Message& order) const;

  Gate gate_;
  std::vector<std::unique_ptr<Scribe>> scribes_;
  std::unique_ptr<TrafficProcess> process_;
  std::shared_ptr<const config::Snapshot> config_;
};

}  // namespace exeat::gateway
