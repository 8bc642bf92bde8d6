#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "audit/log.h"
#include "base/home.h"
#include "gateway/control/grants.h"
#include "gateway/control/launch_log.h"
#include "gateway/control/removals.h"
#include "gateway/control/workers.h"
#include "gateway/identity/claims.h"
#include "gateway/identity/registry.h"
#include "vault/broker/broker.h"
#include "vault/vault.h"

namespace exeat::gateway {

// The life of every sandbox. Each change is stored, made live on all workers, and recorded.
// What opens the gate fails if any of these does; what closes it takes effect regardless.
class Sandboxes : Pinned {
 public:
  static constexpr std::string_view kGatewayActor = "gateway";

  using Entry = Registry::Entry;

  struct Application {
    std::string profile;
    std::string name;
    std::string user;
    std::optional<Duration> lifetime;
    policy::Marks marks;
    Labels labels;
    std::string profile_claim;
    // For a clone: its parent's made-up addresses, and how it came by its marks.
    std::string names;
    std::string cause_of_marks = "--mark";
    std::string actor;
  };

  struct Launch {
    pid_t supervisor = 0;
    // Whether it is on another host. It is then known by a token, and has no supervisor here.
    bool is_remote = false;
    // How it was made, for the record.
    LaunchLog::Details details;
    // Whether the caller is its supervisor, and so is known to be there.
    bool is_leased = false;
    config::Additions additions;
    // One for each of additions.secrets.
    std::vector<Secret> secret_values;
  };

  struct Registered {
    Entry* entry;
    // Empty for one that is launched here.
    std::string token;
  };

  struct Parts {
    const Home& home;
    const Seat& seat;
    Registry& registry;
    Removals& removals;
    vault::Vault& vault;
    vault::Broker& broker;
    Grants& grants;
    audit::Log& log;
    Workers& workers;
  };

  Sandboxes(EventLoop& loop, const Parts& parts);

  // One outcome for each.
  std::vector<Result<Registered>> register_by_token(std::span<const Application> applications);
  // For the first connection from a source address, or with a JWT. Each does nothing if the key is
  // known.
  void register_by_address(const std::string& key) { register_unasked({}, kByAddress, key); }
  void register_by_claims(const Claims& claims);
  Result<Registered> launch(const Application& application, const Launch& launch);
  // Serves the sockets in a launched sandbox's namespace.
  Result<> attach(std::string_view id, UniqueFd listener, UniqueFd dns);

  // Stores and records them, and has the workers enforce them. They are settled too, unless other
  // gateways serve the sandbox as well. After a failure, asking again does what is left to do.
  Result<const Entry*> mark(std::string_view id, policy::Marks marks, const Cause& cause);

  Result<const Entry*> revoke(std::string_view id_or_name, std::string_view actor);
  // For what the gateway itself has seen the sandbox do.
  Result<> revoke_for(std::string_view id, const Cause& cause);
  // Takes a launched sandbox's network away for good, ahead of finish().
  void cut_off(Entry& entry);
  // A launched sandbox is over: nothing of it stays but its records.
  Result<> finish(std::string_view id, std::string_view reason, std::optional<int64_t> exit_status,
                  std::string_view actor);

  // Ends those that have expired or lost their supervisor, and forgets those long ended. It runs
  // again by itself when more is due.
  void sweep();
  // Whether this gateway is the one that has its sockets.
  bool serves(const store::SandboxRow& row) const {
    return row.kind == kLaunched && row.gateway == seat_.id;
  }
  bool any_launched();

  // sandboxes_fleet.cc. Reads these again, or all.
  Result<> catch_up(const store::Keys* ids);
  Result<> finish_those_of(const std::string& gateway, std::string_view actor);

  LaunchLog& launch_log() { return launch_log_; }

 private:
  Result<Registry::Draft> draft(const Application& application, std::string_view kind,
                                std::string identity, const config::Additions& additions);
  Result<Entry*> add(const Application& application, std::string_view kind, std::string identity,
                     const config::Additions& additions);
  void register_unasked(const Application& application, std::string_view kind,
                        const std::string& key);
  Result<> open_gate(Entry& entry, const Result<>& prepared);
  Result<> store_and_record_launch(Entry& entry, const Launch& launch, std::string_view actor);
  Result<> end(Entry& entry, std::string_view reason, std::string_view actor,
               const Cause& cause = {});
  Result<bool> stop_and_store(Entry& entry, std::string_view reason);
  void withdraw_privileges(const Entry& entry);
  Result<> discard(Entry& entry);

  // sandboxes_fleet.cc
  void adopt(std::vector<store::SandboxRow> rows);
  void let_go(Entry& entry);

  // sandboxes_sweep.cc
  Result<> forget_if_due(Entry& entry, WallTime now);
  bool can_be_forgotten(const Entry& entry, WallTime now) const;
  Result<> sweep(Entry& entry, WallTime now, WallTime kept_since);
  void sweep_by(WallTime time);

  const Home& home_;
  const Seat& seat_;
  Registry& registry_;
  Removals& removals_;
  vault::Vault& vault_;
  vault::Broker& broker_;
  Grants& grants_;
  audit::Log& log_;
  Workers& workers_;
  LaunchLog launch_log_;
  std::set<std::string, std::less<>> attached_;
  Timer sweep_timer_;
  WallTime next_sweep_ = WallTime::max();
  WallTime last_sweep_;
  bool has_sweep_failed_ = false;
};

}  // namespace exeat::gateway
