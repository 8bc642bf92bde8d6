#pragma once

#include <memory>

#include "audit/find/search.h"
#include "cli/commands.h"
#include "store/fleet.h"

namespace exeat::cli {

// The logs that a home can read: its own, and in a fleet the copies of the others. That takes no
// lock and no key.
struct HomeLogs {
  // With `is_local` it leaves the database alone.
  static Result<HomeLogs> open(const Context& context, bool is_local = false);

  audit::Logs all() const { return {folder, fleet()}; }
  // Null without one.
  store::Fleet* fleet() const { return store ? store->fleet() : nullptr; }
  // The id of the home's own log; empty if it has none.
  std::string own_id() const;
  Result<> warn_of_missing_gateways() const;

  std::string folder;
  std::unique_ptr<store::Store> store;
  std::optional<Duration> retention;
};

}  // namespace exeat::cli
