#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "audit/log.h"
#include "gateway/control/removals.h"
#include "gateway/control/workers.h"
#include "gateway/fleet/seat.h"
#include "gateway/identity/registry.h"
#include "gateway/net/event_loop.h"
#include "store/store.h"

namespace exeat::gateway {

// The life of every grant. Opening one fails unless it is stored and recorded; closing one takes
// effect regardless. Belongs to the control thread.
class Grants : Pinned {
 public:
  struct Wish {
    std::string sandbox;
    std::string credential;
    std::optional<Duration> time;
    std::optional<int64_t> uses;
    bool for_command = false;
    std::string actor;
  };
  // By id, and so oldest first.
  using Rows = std::map<std::string, store::GrantRow, std::less<>>;

  Grants(EventLoop& loop, store::Store& store, Removals& removals, const Seat& seat,
         Registry& registry, audit::Log& log, Workers& workers);

  // After the registry's own. Closes those for a command, which nobody is left to watch.
  Result<> load();
  // Reads these again, or all, after other gateways have changed them.
  Result<> catch_up(const store::Keys* ids);

  Result<store::GrantRow> open(const Wish& wish);
  // As Registrar::spend.
  Result<std::string> spend(std::string_view sandbox_id, std::string_view credential);
  Result<> close(std::string_view id, std::string_view reason, std::string_view actor);
  void close_all_of(const Registry::Entry& sandbox);

  const Rows& rows() const { return rows_; }

 private:
  Result<> record(std::string_view action, const store::GrantRow& row, std::string_view reason,
                  std::string_view actor);
  void put(const store::GrantRow& row, Registry::Entry& entry);
  store::GrantRow take_away(Rows::iterator grant);
  Result<> close_orphans(bool own_too);
  void close_or_report(const std::string& id, std::string_view reason);
  void close_expired();

  store::Store& store_;
  Removals& removals_;
  const Seat& seat_;
  Registry& registry_;
  audit::Log& log_;
  Workers& workers_;
  Rows rows_;
  Timer expiry_timer_;
};

}  // namespace exeat::gateway
