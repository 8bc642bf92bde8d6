#include "gateway/control/workers.h"

#include <sched.h>

#include <algorithm>

#include "base/unix_socket.h"
#include "gateway/channel/calls.h"
#include "gateway/net/resolver.h"

namespace exeat::gateway {
namespace {

// Bounds the memory that a message takes on each side.
constexpr size_t kCardsAtOnce = 512;

uint32_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

template <typename Message>
auto Workers::give(const Message& order) const {
  if (process_) return call(process_->channel(), order);
  if constexpr (requires { typename Message::Answer; }) {
    return OutcomeOf<Message>(typename Message::Answer());
  } else {
    return Result<>();
  }
}

// Workers that have missed an order would let through what they must not.
template <typename Message>
auto Workers::insist_on(const Message& order) const {
  auto outcome = give(order);
  if (!outcome) process_->abandon(outcome.error().message);
  return std::move(outcome).take();
}

Result<> Workers::start(std::unique_ptr<TrafficProcess> process, uint32_t count, audit::Log& log,
                        OnRequest on_request) {
  process_ = std::move(process);
  process_->watch();
  const auto on_nonsense = [&child = *process_] { child.abandon("it has stopped making sense"); };
  process_->channel().open({std::move(on_request), on_nonsense});
  if (count == 0) count = usable_cores();
  for (uint32_t i = 0; i < count; ++i) {
    std::pair<UniqueFd, UniqueFd> journal = EXEAT_TRY(unix_pair());
    scribes_.push_back(std::make_unique<Scribe>(std::move(journal.first), log, on_nonsense));
    EXEAT_TRY(give(orders::Hire{count, std::move(journal.second)}));
  }
  return {};
}

void Workers::halt() { insist_on(orders::Halt{}); }

void Workers::dismiss() {
  scribes_.clear();
  process_.reset();
}

void Workers::configure(const std::shared_ptr<const config::Snapshot>& config, tls::Roots roots,
                        std::vector<SocketAddress> consoles) {
  orders::Configure order{{}, std::move(consoles), config->origins.resolvers, std::move(roots)};
  if (order.resolvers.empty()) order.resolvers = Resolver::system_servers();
  if (std::exchange(config_, config) != config) order.config = *config->excerpt;
  insist_on(order);
}

void Workers::amend(Registry& registry, const std::string& id) {
  const Result<Registry::Entry*> entry = registry.find(id);
  if (!id.empty() && !entry) return;
  insist_on(orders::Amend{registry.added_rules(), id.empty() ? "" : key_of((*entry)->row)});
}

void Workers::update(Entries entries) {
  while (process_ && !entries.empty()) {
    orders::Update order;
    for (const Registry::Entry* const entry :
         entries.first(std::min(entries.size(), kCardsAtOnce))) {
      order.cards.push_back(entry->card());
    }
    entries = entries.subspan(order.cards.size());
    insist_on(order);
  }
}

void Workers::update(const Registry::Entry& entry) { update(std::array{&entry}); }

void Workers::forget(const Registry::Entry& entry) { insist_on(orders::Forget{key_of(entry.row)}); }

void Workers::forget_secrets(const std::set<SecretRef>& secrets) {
  insist_on(orders::ForgetSecrets{secrets});
}

void Workers::withdraw(const SecretRef& secret) { insist_on(orders::WithdrawSecret{secret}); }

void Workers::forget_leaves() { insist_on(orders::ForgetLeaves{}); }

Result<> Workers::listen(const orders::Listen& order) { return give(order); }

void Workers::stop_listening(const std::string& name) { insist_on(orders::StopListening{name}); }

std::vector<store::UseRow> Workers::take_uses() { return insist_on(orders::TakeUses{}); }

Result<std::string> Workers::take_names(const Registry::Entry& entry) {
  return give(orders::TakeNames{key_of(entry.row)});
}

orders::TakeSpending::Answer Workers::take_spending() { return insist_on(orders::TakeSpending{}); }

void Workers::set_budgets(const orders::SetBudgets& order) { insist_on(order); }

Counters::Totals Workers::totals() const {
  std::vector<uint64_t> counts = insist_on(orders::ReadGauges{}).totals;
  Counters::Totals totals{};
  counts.resize(totals.size());
  std::ranges::copy(counts, totals.begin());
  return totals;
}

Duration Workers::longest_stall() const { return insist_on(orders::ReadGauges{}).longest_stall; }

orders::Inquire::Answer Workers::inquire(const Registry::Entry* entry) const {
  return insist_on(orders::Inquire{entry != nullptr ? key_of(entry->row) : ""});
}

// In this order, a gateway that says that it is ready is.
void Workers::open_gate_until(Instant time) {
  insist_on(orders::OpenGate{time});
  gate_.open_until(time);
}

void Workers::give_notice() { insist_on(orders::GiveNotice{}); }

void Workers::drain() { insist_on(orders::Drain{}); }

bool Workers::are_idle() { return !process_ || insist_on(orders::AreIdle{}); }

}  // namespace exeat::gateway
