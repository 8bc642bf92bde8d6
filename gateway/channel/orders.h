#pragma once

#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "config/load.h"
#include "gateway/entry/door.h"
#include "gateway/identity/terms.h"
#include "store/store.h"
#include "tls/origin_trust.h"

// What the key holder tells the traffic process. Each is answered once every worker has acted on
// it. A `key` is what a sandbox's traffic is recognised by.
namespace exeat::gateway::orders {

// Starts one of `count` workers, which sends its records through `journal`.
struct Hire {
  uint32_t count = 0;
  UniqueFd journal;
};
struct Configure {
  // Absent if the config is still the same.
  std::optional<config::Excerpt> config;
  std::vector<SocketAddress> consoles;
  std::vector<SocketAddress> resolvers;
  tls::Roots roots;
};
// All the added rules, for the sake of the sandbox with this key, or with none of each.
struct Amend {
  std::vector<store::RuleRow> rules;
  std::string key;
};
struct Update {
  std::vector<Card> cards;
};
struct Forget {
  std::string key;
};
struct ForgetSecrets {
  std::set<SecretRef> secrets;
};
// Cuts the exchanges that use it.
struct WithdrawSecret {
  SecretRef secret;
};
struct ForgetLeaves {};

// Replaces any listener of this name. `dns` may be empty.
struct Listen {
  std::string name;
  DoorPlan door;
  UniqueFd listener;
  UniqueFd dns;
};
struct StopListening {
  std::string name;
};

struct TakeUses {
  using Answer = std::vector<store::UseRow>;
};
struct TakeNames {
  using Answer = std::string;
  std::string key;
};
struct TakeSpending {
  struct Answer {
    std::vector<store::Spending> spent;
    // If not, requests::NoteSpending comes before there is more.
    bool may_have_more = false;
  };
};
// Each row comes with the key of its sandbox.
struct SetBudgets {
  using Rows = std::vector<std::pair<std::string, store::BudgetRow>>;
  Rows totals;
  // What was taken, and could not be stored.
  Rows unsaved;
};

// These three are answered at once, and wait for no worker.
struct OpenGate {
  Instant until;
};
struct ReadGauges {
  struct Answer {
    // Counters::Totals.
    std::vector<uint64_t> totals;
    Duration longest_stall{};
  };
};
// With no key, it is about all sandboxes together, and gives no budgets.
struct Inquire {
  struct Answer {
    uint64_t connections = 0;
    uint64_t requests = 0;
    std::vector<store::BudgetRow> budgets;
  };
  std::string key;
};

struct GiveNotice {};
struct Drain {};
struct AreIdle {
  using Answer = bool;
};
// Cuts what is still open, and hands its records and bodies over. The process ends with the
// channel.
struct Halt {};

using Table =
    std::variant<Hire, Configure, Amend, Update, Forget, ForgetSecrets, WithdrawSecret,
                 ForgetLeaves, Listen, StopListening, TakeUses, TakeNames, TakeSpending, SetBudgets,
                 OpenGate, ReadGauges, Inquire, GiveNotice, Drain, AreIdle, Halt>;

}  // namespace exeat::gateway::orders
