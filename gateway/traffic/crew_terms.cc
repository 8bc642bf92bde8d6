// What sandboxes may do, and what they have done.
#include <algorithm>

#include "gateway/channel/calls.h"
#include "gateway/traffic/crew.h"

namespace exeat::gateway {

Result<> Crew::obey(const orders::Configure& order) {
  const auto trust = EXEAT_TRY(tls::OriginTrust::create(order.roots));
  Directory::Standings standings;
  if (order.config) {
    config_ = std::make_shared<const config::Snapshot>(EXEAT_TRY(config::load(*order.config)));
    standings = directory_.configure(config_);
  }
  const auto config = std::make_shared<config::Snapshot>(*config_);
  config->origins.resolvers = order.resolvers;
  for (const SocketAddress& console : order.consoles) {
    config->services.push_back({config::Service::Mode::kConsole, console});
  }
  return on_each([&](Worker& worker) { worker.configure(config, trust, standings); });
}

Result<> Crew::obey(orders::Amend order) {
  const Directory::Standings changed = directory_.amend(std::move(order.rules), order.key);
  return on_each([&](Worker& worker) { worker.amend(changed); });
}

Result<> Crew::obey(orders::Update order) {
  const Directory::Standings changed = directory_.update(std::move(order.cards));
  if (changed.empty()) return {};
  return on_each([&](Worker& worker) { worker.update(changed); });
}

Result<> Crew::obey(const orders::Forget& order) {
  const std::shared_ptr<const Standing> standing = directory_.forget(order.key);
  if (!standing) return {};
  return on_each([&](Worker& worker) { worker.forget(*standing); });
}

Result<> Crew::obey(const orders::ForgetSecrets& order) {
  return on_each([&](Worker& worker) { worker.forget_secrets(order.secrets); });
}

Result<> Crew::obey(const orders::WithdrawSecret& order) {
  return on_each([&](Worker& worker) { worker.withdraw(order.secret); });
}

Result<> Crew::obey(orders::ForgetLeaves /*order*/) { return on_each(&Worker::forget_leaves); }

std::vector<store::UseRow> Crew::obey(orders::TakeUses /*order*/) {
  std::mutex mutex;
  UseBook::Uses latest;
  static_cast<void>(on_each([&](Worker& worker) {
    const std::scoped_lock lock(mutex);
    for (const auto& [secret, use] : worker.take_uses()) {
      if (UseBook::Use& known = latest[secret]; known.time <= use.time) known = use;
    }
  }));
  std::vector<store::UseRow> rows;
  for (const auto& [secret, use] : latest) {
    rows.push_back({secret, use.time, use.sandbox->id, use.sandbox->name});
  }
  return rows;
}

Result<std::string> Crew::obey(const orders::TakeNames& order) {
  const std::shared_ptr<const Sandbox> sandbox = directory_.peek(order.key);
  if (!sandbox) return fail("it has asked for no name");
  return sandbox->names.save();
}

void Crew::watch_budgets(std::shared_ptr<const Sandbox> sandbox) {
  if (spenders_.empty()) tell(channel_, requests::NoteSpending{});
  spenders_.insert(std::move(sandbox));
}

orders::TakeSpending::Answer Crew::obey(orders::TakeSpending /*order*/) {
  std::vector<store::Spending> spent;
  for (const std::shared_ptr<const Sandbox>& sandbox : std::exchange(spenders_, {})) {
    // In this order, a request that found it watched is either counted here or seen in flight.
    sandbox->budgets.is_watched.exchange(false);
    const bool is_busy = sandbox->usage.requests > 0;
    if (!sandbox->budgets.take_spending(sandbox->id, spent) && !is_busy) continue;
    sandbox->budgets.is_watched = true;
    spenders_.insert(sandbox);
  }
  return {std::move(spent), !spenders_.empty()};
}

Result<> Crew::obey(const orders::SetBudgets& order) {
  for (const auto& [key, row] : order.totals) {
    if (const auto standing = directory_.find(key)) standing->sandbox->budgets.restore(row);
  }
  for (const auto& [key, row] : order.unsaved) {
    if (const auto sandbox = directory_.peek(key)) sandbox->budgets.put_back(row);
  }
  return {};
}

orders::Inquire::Answer Crew::obey(const orders::Inquire& order) {
  orders::Inquire::Answer answer;
  const auto add = [&answer](const Sandbox& sandbox) {
    answer.connections += sandbox.usage.connections;
    answer.requests += sandbox.usage.requests;
  };
  if (order.key.empty()) {
    for (const auto& standing : directory_.needed()) add(*standing->sandbox);
  } else if (const std::shared_ptr<const Sandbox> sandbox = directory_.peek(order.key)) {
    add(*sandbox);
    answer.budgets = sandbox->budgets.rows(sandbox->id);
  }
  return answer;
}

}  // namespace exeat::gateway
