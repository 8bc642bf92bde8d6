#pragma once

#include <string>

#include "config/snapshot.h"
#include "store/fleet.h"

namespace exeat::audit {
class Log;
}

namespace exeat::gateway {

// A home's place in a fleet. Without one, `fleet` is null and `id` is empty.
struct Seat {
  static Seat of(store::Store& store, const audit::Log& log);

  // The home's row, as it is now.
  store::MemberRow describe(const config::Snapshot& config, const audit::Log& log) const;
  // Fails if a gateway runs from a copy of this home. Else ends what an earlier one has left open.
  Result<> claim(const store::MemberRow& self) const;
  // Blocks until the other gateways have acted on every change so far, but for at most a second.
  void await_hearing() const;
  // Of those that are live.
  Result<store::Keys> others() const;

  store::Fleet* fleet = nullptr;
  std::string id;
};

}  // namespace exeat::gateway
