#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/result.h"
#include "sandbox-launcher/supervisor/boot.h"
#include "sandbox-launcher/supervisor/gateway.h"
#include "sandbox-launcher/supervisor/supervisor_link.h"

namespace exeat::launcher {

// Starts supervisors, each in a process of its own, and keeps some waiting in a pool. It forks, so
// there must be no other thread.
class Spawner {
 public:
  // All must outlive it. `forget` runs in each new process, to wipe what that has no need of.
  Spawner(const Home& home, const BootPlan& plan, Gateway& gateway, std::function<void()> forget)
      : home_(home), plan_(plan), gateway_(gateway), forget_(std::move(forget)) {}

  // Returns while the guest boots.
  Result<SupervisorLink> spawn() const;

  // A spare of this plan, and its welcome, if a pool of `size` has one that is ready.
  std::optional<std::pair<SupervisorLink, SupervisorLink::Welcome>> claim(uint64_t size) const;
  // Starts the spares that such a pool lacks. Each link tells when its guest is ready. They wait
  // for `delay` first, and end with the gateway, or when nobody has claimed them for an hour.
  Result<std::vector<SupervisorLink>> fill(uint64_t size, Duration delay) const;
  // Waits for those that others are starting. Gives how many are ready.
  uint64_t await_full(uint64_t size) const;

 private:
  struct Spare {
    std::string socket;
    UniqueFd lock;
    Duration delay{};
  };

  Result<SupervisorLink> fork_supervisor(std::optional<Spare> spare) const;
  Result<> supervise(UniqueFd& owner, std::optional<Spare>& spare) const;
  // Does ahead what does not depend on who claims it.
  Result<> prepare(Booted& booted, const Network& network) const;
  Result<UniqueFd> await_claim(Machine& machine, Spare spare, UniqueFd& starter) const;
  std::string slot(uint64_t number) const;

  const Home& home_;
  const BootPlan& plan_;
  Gateway& gateway_;
  std::function<void()> forget_;
};

}  // namespace exeat::launcher
