#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "audit/log.h"
#include "gateway/control/removals.h"
#include "gateway/control/workers.h"
#include "gateway/identity/registry.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

// The life of the rules that are not in the config, and the end of all rules that expire. Adding
// one fails unless it is recorded and stored; removing one takes effect regardless. Belongs to the
// control thread.
class Rulebook : Pinned {
 public:
  static constexpr size_t kMaxRules = 10'000;

  Rulebook(EventLoop& loop, store::Store& store, Removals& removals, Registry& registry,
           audit::Log& log, Workers& workers);

  // Fills in the id and the time. If the same rule is there, this one takes its place.
  Result<store::RuleRow> add(store::RuleRow row);
  Result<store::RuleRow> remove(std::string_view id, std::string_view actor);
  const std::vector<store::RuleRow>& rows() const { return registry_.added_rules(); }

  // After another gateway has changed them.
  Result<> catch_up();
  // After the registry has loaded, and after each reload.
  void watch_expiry();

 private:
  // With no id, for all.
  void amend(const std::string& sandbox = {});
  Result<> drop(const store::RuleRow& row, std::string_view action, std::string_view actor);
  Result<> record(std::string_view action, const store::RuleRow& row, std::string_view actor);

  store::Store& store_;
  Removals& removals_;
  Registry& registry_;
  audit::Log& log_;
  Workers& workers_;
  Timer timer_;
  // When the next rule of the config expires.
  std::optional<WallTime> next_in_config_;
};

}  // namespace exeat::gateway
